// The dashboard's frame: signing in, the live connection, and which page is shown.

import { api } from "../api.js";
import { fill, h, patch } from "../dom.js";
import { brand, button, field, form, pill } from "../widgets.js";
import { capital, useTimeZone } from "../words.js";
import { banners, sound } from "./alerts.js";
import { livePage } from "./live.js";
import { logPage } from "./log.js";
import { residentPage } from "./resident.js";
import { residentsPage } from "./residents.js";
import { building, session } from "./state.js";

const SILENCE_MS = 15_000; // the daemon speaks about every six seconds
const RETRY_MS = 2000;
const TABS = { live: "Live", residents: "Residents", log: "Audit log" };
const app = document.getElementById("app");

function signIn() {
  async function enter(values) {
    await api("POST", "/session", values);
    location.reload();
  }
  const card = form(
    enter,
    brand(),
    h("h1", "Sign in"),
    !isSecureContext &&
      h("p.notice.warn", "This connection is not encrypted. Use the HTTPS address."),
    field("Name", {
      name: "name",
      required: true,
      autofocus: true,
      autocomplete: "username",
      autocapitalize: "none",
    }),
    field("Password", {
      name: "password",
      type: "password",
      required: true,
      autocomplete: "current-password",
    }),
    h("button.primary", "Sign in"),
  );
  const help = h(
    "p.soft",
    "Accounts are made with ",
    h("code", "gaitgate account add"),
    ". Residents have ",
    h("a", { href: "/me" }, "a page of their own"),
    ".",
  );
  fill(app, h("div.card.stack.sign-in", card, help));
}

/** Keeps `building` up to date, and never lets a dead connection pass for a quiet gate. */
function follow(changed) {
  const source = new EventSource("/api/live");
  let timer = setTimeout(lost, SILENCE_MS);
  function lost() {
    source.close();
    clearTimeout(timer);
    building.connected = false;
    changed();
    api("GET", "/session").catch(() => {}); // if the session is over, this signs out
    setTimeout(follow, RETRY_MS, changed);
  }
  source.onerror = lost;
  source.onmessage = ({ data }) => {
    clearTimeout(timer);
    timer = setTimeout(lost, SILENCE_MS);
    Object.assign(building, JSON.parse(data), { connected: true });
    changed();
  };
}

function frame() {
  const [nav, link, notices, main] = [
    h("nav"),
    h("span"),
    h("div.notices", { role: "alert" }),
    h("main"),
  ];
  const signOut = () => api("DELETE", "/session").then(() => location.reload());
  const who = h("span.soft.who", session.isAdmin ? session.name : `${session.name} (viewer)`);
  const bar = h("header.bar", brand(), nav, link, who, button("quiet", "Sign out", signOut));
  fill(app, h("div.top", bar, notices), main);
  let tab;

  function redraw() {
    patch(
      link,
      building.connected ? pill("good", "Connected", "radio") : pill("warn", "Connecting…"),
    );
    patch(notices, banners());
    sound();
    if (tab === "live") patch(main.firstChild, livePage());
  }

  async function navigate() {
    const [route, query] = location.hash.slice(1).split("?");
    const [wanted, name] = route.split("/");
    tab = Object.hasOwn(TABS, wanted) ? wanted : "live";
    fill(
      nav,
      Object.entries(TABS).map(([key, label]) =>
        h("a", { href: `#${key}`, "aria-current": key === tab && "page" }, label),
      ),
    );
    const page = h("div.stack");
    fill(main, page);
    redraw();
    try {
      if (tab === "log") await logPage(page, new URLSearchParams(query));
      if (tab === "residents")
        await (name ? residentPage(page, decodeURIComponent(name)) : residentsPage(page));
    } catch (error) {
      fill(page, h("p.notice.bad", capital(error.message)));
    }
  }

  addEventListener("hashchange", navigate);
  addEventListener("signedout", () => location.reload());
  navigate();
  follow(redraw);
}

async function start() {
  try {
    const account = await api("GET", "/session");
    Object.assign(session, account, { isAdmin: account.role === "admin" });
    useTimeZone(account.timezone);
    frame();
  } catch (error) {
    if (error.status === 401) return signIn();
    fill(app, h("p.notice.bad.sign-in", capital(error.message)));
    setTimeout(start, RETRY_MS);
  }
}

start();
