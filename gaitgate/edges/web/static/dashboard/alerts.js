// Alerts, and the banners that every page of the dashboard shows.

import { api } from "../api.js";
import { h } from "../dom.js";
import { ask, badge, beep, field, icon, list } from "../widgets.js";
import { capital, count, spelt, when } from "../words.js";
import { adminButton, building, card } from "./state.js";

const URGENT = {
  intruder: "Intruder",
  replay: "Replayed walk",
  relay: "Relayed phone",
  stolen_phone: "Stolen phone",
};
const isUrgent = (alert) => Object.hasOwn(URGENT, alert.detail.alert);
const heading = ({ detail, gate }) =>
  (URGENT[detail.alert] ?? spelt(detail.alert)) + (gate ? ` at ${gate}` : "");

const acknowledge = (title, text, alerts) =>
  ask({
    title,
    body: [
      h("p.soft", text),
      field("Note", { name: "note", maxlength: 1000, placeholder: "What it turned out to be" }),
    ],
    verb: "Acknowledge",
    async act(note) {
      for (const { id } of alerts) {
        if (building.alerts.some((open) => open.id === id))
          await api("POST", `/alerts/${id}/acknowledge`, note);
      }
    },
  });

const acknowledgeButton = (style, alert) =>
  adminButton(style, "Acknowledge", () => acknowledge(heading(alert), alert.text, [alert]));

export function banners() {
  const [newest, ...others] = building.alerts.filter(isUrgent);
  const banner = (tone, name, text) => h(`div.banner.${tone}`, icon(name), h("p.grow", text));
  return [
    newest &&
      h(
        "div.banner.alarm",
        { "data-key": newest.id },
        icon("alert"),
        h(
          "div.grow",
          h("h2", heading(newest), others.length > 0 && `, and ${others.length} more`),
          h("p", h("time", when(newest.wall)), ` · ${newest.text}`),
        ),
        acknowledgeButton("", newest),
      ),
    building.connected === false &&
      banner("bad", "radio", "Cut off from gaitgate. What is shown may be out of date."),
    building.lockdown &&
      banner("warn", "shield", "The building is locked down. Only an admin can open a gate."),
    building.problems.map((problem) => banner("warn", "alert", capital(problem))),
  ];
}

let sounded = 0;

export function sound() {
  const urgent = building.alerts.find(isUrgent);
  document.title = urgent ? `⚠ ${heading(urgent)} · gaitgate` : "gaitgate";
  if (urgent?.id > sounded) {
    sounded = urgent.id;
    for (const step of [0, 1, 2, 3]) beep(step % 2 ? 660 : 880, 0.2, step / 4);
  }
}

export function alertsCard() {
  const lesser = () => building.alerts.filter((alert) => !isUrgent(alert));
  const all = () =>
    acknowledge(
      `Acknowledge ${count(lesser().length, "alert")}`,
      "Those about an intruder or a stolen phone stay open.",
      lesser(),
    );
  const items = building.alerts.map((alert) =>
    h(
      "li.line",
      { "data-key": alert.id },
      badge(isUrgent(alert) ? "bad" : "warn", "alert"),
      h(
        "div.grow.stack.tight",
        h("div", h("h3", heading(alert)), h("p.soft", alert.text)),
        h("div.row.apart", h("time.soft", when(alert.wall)), acknowledgeButton("small", alert)),
      ),
    ),
  );
  const title = `Open alerts${building.open_alerts ? ` (${building.open_alerts.toLocaleString()})` : ""}`;
  return card(
    title,
    lesser().length > 1 && adminButton("small", "Acknowledge minor", all),
    list(items, "Nothing needs attention."),
  );
}
