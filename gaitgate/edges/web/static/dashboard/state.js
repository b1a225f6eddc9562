// Who is signed in, and the latest word on the building.

import { path } from "../api.js";
import { h } from "../dom.js";
import { button } from "../widgets.js";

export const session = {};
export const building = { connected: null, gates: [], problems: [], alerts: [], decisions: [] };

/** A button that a viewer does not see. The daemon would refuse them anyway. */
export const adminButton = (...what) => session.isAdmin && button(...what);

export const residentLink = (name, label = name) =>
  name && h("a", { href: path`#residents/${name}` }, label);

export const card = (title, action, ...content) =>
  h("section.card.stack", h("div.row.apart", h("h2", title), action), content);
