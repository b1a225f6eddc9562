// Enrolment and the test walk. `authorise(title, act)` supplies the PIN or passkey for `act`.

import { api } from "../api.js";
import { h } from "../dom.js";
import { badge, button, form } from "../widgets.js";
import { allowMotion, record } from "./recorder.js";
import { result, screen } from "./screen.js";

const VERDICTS = {
  legitimate: ["good", "check", "That was you", "The gate would have opened for this walk."],
  undecided: [
    "warn",
    "walk",
    "Not sure yet",
    "The gate would have waited, and your PIN would have opened it. Enrolling once more helps.",
  ],
  counterfeit: [
    "bad",
    "alert",
    "Not recognised",
    "The gate would have stayed shut. If that was you, enrol again with the phone in its usual pocket.",
  ],
};

export function askConsent(title, logDays, refusal) {
  const point = (picture, heading, text) =>
    h("li.line", badge("good", picture), h("div.grow", h("h3", heading), h("p.soft", text)));
  return screen((done) => [
    h("h1", title),
    h(
      "p",
      "The gate can open by itself as you arrive, by recognising how you walk. Your walk is biometric data, so this is your choice.",
    ),
    h(
      "section.card",
      h(
        "ul.list",
        point(
          "walk",
          "What is kept",
          "A numeric summary of your walk, and fingerprints that catch a replayed one. The recordings are not kept.",
        ),
        point("shield", "Where it stays", "Encrypted, on this building's own computer."),
        point(
          "door",
          "What admins see",
          `When your phone was last heard, and each time you come to a gate, for ${logDays} days.`,
        ),
        point("trash", "You stay in charge", "Export or erase it all on this page, at any time."),
      ),
    ),
    button("primary", "I agree", () => done(true)),
    button("quiet", refusal, () => done(false)),
  ]);
}

function guide(title, steps, authorise, start) {
  return screen((done) => {
    async function walk() {
      await allowMotion();
      const begun = await authorise(title, (proof) =>
        api("POST", "/me/walk", { ...proof, ...start }),
      );
      const last = begun && (await record(begun.walk));
      if (last) done(last);
    }
    return [
      h("h1", title),
      h(
        "section.card",
        h(
          "ol",
          steps.map((text) => h("li", text)),
        ),
      ),
      form(walk, h("button.primary", "Start")),
      button("quiet", "Not now", () => done(null)),
    ];
  });
}

/** Gives whether a walk was enrolled. Call it only after consent. */
export async function enrol(authorise) {
  const steps = [
    "Find a level stretch where you can walk for a minute, within reach of the network. Turn the sound up.",
    "Tap Start, and put the phone in your usual trouser pocket. Leave its screen on.",
    "At the long beep, walk as you always do. Three beeps mean that you are done.",
  ];
  const last = await guide("Enrol your walk", steps, authorise, {
    purpose: "enrol",
    consent: true,
  });
  if (last)
    await result(
      last.advice ? "warn" : "good",
      "check",
      "Your walk is enrolled",
      `It was learnt from ${Math.round(last.walked_s)} seconds of walking. ${last.advice}`,
    );
  return Boolean(last);
}

export async function testWalk(authorise) {
  const steps = [
    "Tap Start, and pocket the phone again.",
    "Walk without stopping until the three beeps: about 15 seconds.",
    "You see what a gate would have decided. Nothing opens.",
  ];
  const last = await guide("Take a test walk", steps, authorise, { purpose: "test" });
  if (!last) return;
  const [tone, picture, title, text] = VERDICTS[last.verdict];
  await result(tone, picture, title, `${text} (${last.advice})`);
}
