// The resident's page: the second way in, and their own data.

import { api, save } from "../api.js";
import { h, patch } from "../dom.js";
import { badge, button, icon, list, pill, toast } from "../widgets.js";
import { capital, ENROLMENTS, kindOf, spelt, walkOf, when } from "../words.js";
import { addPasskey, canUsePasskeys, newPin, newPinFields, prove } from "./proof.js";
import { result, resultCard, screen, setStep } from "./screen.js";
import { setUp } from "./setup.js";
import { issueSettings, showSettings } from "./streaming.js";
import { askConsent, enrol, testWalk } from "./walks.js";

const REFRESH_MS = 2000;
const LATELY_S = 15;

let me;
const post = (name, more) => (proof) => api("POST", `/me/${name}`, { ...proof, ...more });
const authorise = (title, act) => prove(me, { title, verb: "Continue", act });

async function openGate(name) {
  me = await api("GET", "/me");
  const { heard, walked_up } = me.gates.find(({ gate }) => gate === name);
  const choice = (value, label) =>
    h("label.line", h("input", { type: "radio", name: "mine", value, required: true }), label);
  const body = [
    !heard &&
      h(
        "p.notice.warn",
        "This gate does not hear your phone. It opens for whoever is there, so go on only if you are standing at it.",
      ),
    !heard &&
      h(
        "label.line",
        h("input", { type: "checkbox", name: "unheard", required: true }),
        "I am standing at this gate",
      ),
    walked_up &&
      h(
        "div.stack.tight",
        h("strong", "Who just walked up with this phone?"),
        choice("yes", "I did; learn from that walk"),
        choice("no", "Someone else, or I am not sure"),
      ),
  ];
  async function act(proof, { mine, unheard }) {
    const asked = { gate: name, my_walk: mine === "yes", unheard: Boolean(unheard) };
    try {
      return await post("open", asked)(proof);
    } catch (error) {
      // The box for an unheard phone is only offered as the dialog opens.
      if (heard && error.status === 409) error.message += "; cancel, and tap Open again";
      throw error;
    }
  }
  const ended = await prove(me, { title: `Open ${name}`, body, verb: "Open", act });
  if (!ended) return;
  if (ended.outcome === "kept_shut")
    await result("bad", "locked", "The gate stays shut", `${capital(ended.reason)}.`);
  else
    await result(
      "good",
      "unlocked",
      "Go ahead",
      `The gate is unlocking.${ended.learnt ? " It has learnt from your walk; you can undo that under History and walks." : ""}`,
    );
}

async function enrolAgain() {
  if (me.consented || (await askConsent("Open by walking", me.log_days, "No thanks")))
    await enrol(authorise);
}

async function streaming() {
  const body = me.has_streamed && "This makes a new password. The one in your app stops working.";
  const issued = await prove(me, {
    title: "Streaming settings",
    body,
    verb: "Show",
    act: issueSettings,
  });
  if (issued) await showSettings(issued);
}

async function showHistory() {
  const found = await authorise("History and walks", post("history"));
  if (!found) return;
  function walkItem(template) {
    const remove = async () =>
      (await prove(me, {
        title: "Remove this walk?",
        verb: "Remove",
        danger: true,
        act: post("remove-template", { template: template.id }),
      })) && item.remove();
    const item = h(
      "li.line",
      h(
        "div.grow",
        h("h3", walkOf(template)),
        h("p.soft", `${Math.round(template.seconds)} s · ${when(template.added)}`),
      ),
      button("small.danger", "Remove", remove),
    );
    return item;
  }
  const entryItem = (entry) =>
    h(
      "li.stack.tight",
      h(
        "div.row",
        pill(...kindOf(entry)),
        h("span.grow", entry.gate),
        h("time.soft", when(entry.wall)),
      ),
      h("p", capital(entry.text)),
    );
  await screen((done) => [
    h("div.row.apart", h("h1", "History and walks"), button("small", "Back", done)),
    h(
      "section.card.stack",
      h("h2", "Your walks"),
      list(found.templates.map(walkItem), "No walk is enrolled."),
    ),
    h(
      "section.card.stack",
      h("h2", "Latest events"),
      list(found.entries.map(entryItem), "Nothing yet."),
    ),
  ]);
}

async function exportData() {
  const data = await authorise("Export my data", post("export"));
  if (data) save("gaitgate-my-data.json", data);
}

async function erase() {
  const body =
    "Your walks, phones and history are wiped for good, and no gate opens for you any more. The building's earlier backups still hold them.";
  const erased = await prove(me, {
    title: "Erase my data?",
    body,
    verb: "Erase",
    danger: true,
    act: post("erase"),
  });
  if (!erased) return;
  const rest = erased.unfinished ? "Its last traces are still to be wiped, which happens by itself. " : "";
  await screen(() =>
    resultCard("good", "check", "Your data is erased", `${rest}You can close this page.`),
  );
}

const change = (dialog, said) => async () =>
  (await prove(me, { verb: "Save", ...dialog() })) && toast(said);
const changePin = change(
  () => ({
    title: "Change the PIN",
    body: newPinFields(),
    act: (proof, values) => post("pin", { new_pin: newPin(values) })(proof),
  }),
  "The PIN is changed",
);
const newPasskey = change(
  () => ({ title: "Add a passkey", verb: "Add", pinOnly: true, act: addPasskey }),
  "The passkey is added",
);
const dropPasskeys = change(
  () => ({
    title: "Remove this phone's passkeys?",
    verb: "Remove",
    danger: true,
    act: post("remove-passkeys"),
  }),
  "The passkeys are removed",
);

function homeContent(choose) {
  const gateCard = ({ gate, heard, refusal, walked_up }) =>
    h(
      "section.card.line",
      { "data-key": gate },
      badge(heard ? "good" : "plain", heard ? "radio" : "door"),
      h(
        "div.grow",
        h("h2", spelt(gate)),
        h(
          "p.soft",
          capital(
            refusal ??
              (walked_up
                ? "your walk was not recognised"
                : heard
                  ? "you are at this gate"
                  : "your phone is not heard here"),
          ),
        ),
      ),
      !refusal && button(heard ? "primary" : "", "Open", () => choose(() => openGate(gate))),
    );
  const lately = (seconds, yes, no, picture) =>
    seconds != null && seconds < LATELY_S ? pill("good", yes, picture) : pill("plain", no, picture);
  const item = (label, act, style = "") => button(style, [label, icon("next")], () => choose(act));
  const menu = (...items) =>
    h(
      "nav.card.menu",
      items.filter(Boolean).map((it) => h("div", { "data-key": it[0] }, item(...it))),
    );
  const enrolled = ["good", "short"].includes(me.enrolment);
  return [
    h("h1", me.name),
    h(
      "div.row",
      pill(...ENROLMENTS[me.enrolment]),
      lately(me.heard.motion, "Streaming", "Not streaming", "walk"),
      lately(me.heard.beacon, "Beacon heard", "No beacon", "radio"),
    ),
    me.suspended &&
      h(
        "p.notice.warn",
        "Hands-free entry is paused after several unrecognised walks. Opening a gate from here turns it back on.",
      ),
    me.gates.length ? me.gates.map(gateCard) : h("p.card.empty", "No gate is open to you yet."),
    menu(
      [enrolled ? "Enrol another walk" : "Enrol your walk", enrolAgain],
      enrolled && ["Take a test walk", () => testWalk(authorise)],
      ["Streaming settings", streaming],
    ),
    menu(
      ["Change the PIN", changePin],
      canUsePasskeys && ["Add a passkey", newPasskey],
      me.passkeys > 0 && ["Remove passkeys", dropPasskeys],
    ),
    menu(
      ["History and walks", showHistory],
      ["Export my data", exportData],
      ["Erase my data", erase, "danger"],
    ),
    h(
      "p.soft",
      "Bookmark this page. It is your way in when your walk is not recognised, and it works only in this browser.",
    ),
  ];
}

/** Stays up to date until something is chosen, and gives that. */
async function home() {
  me = await api("GET", "/me");
  let timer;
  const chosen = await screen((choose) => {
    const content = h("div.stack", homeContent(choose));
    timer = setInterval(async () => {
      if (document.hidden) return;
      me = await api("GET", "/me").catch(
        (error) => (error.status === 401 && location.reload(), me),
      );
      patch(content, homeContent(choose));
    }, REFRESH_MS);
    return content;
  });
  clearInterval(timer);
  return chosen;
}

addEventListener("hashchange", () => location.reload());
try {
  const invitation = new URLSearchParams(location.hash.slice(1)).get("invitation");
  if (invitation) await setUp(invitation);
  setStep(0);
  for (;;) await (await home())().catch((error) => toast(error.message, "bad"));
} catch (error) {
  const title = { 401: "This phone is not set up", 404: "This link no longer works" }[error.status];
  const text =
    error.status === 401
      ? "Open the invitation from your building's admin on this phone, or ask for a new one."
      : `${capital(error.message)}.`;
  setStep(0);
  await screen((done) => [
    resultCard("warn", title ? "key" : "alert", title ?? "Something went wrong", text),
    button("", error.status === 404 ? "Go to my page" : "Try again", done),
  ]);
  location.replace("/me");
}
