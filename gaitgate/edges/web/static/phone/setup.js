// From an invitation to a phone that opens gates.

import { api } from "../api.js";
import { h } from "../dom.js";
import { button, form } from "../widgets.js";
import { addPasskey, canUsePasskeys, newPin, newPinFields, prove } from "./proof.js";
import { resultCard, screen, setStep } from "./screen.js";
import { issueSettings, showSettings } from "./streaming.js";
import { askConsent, enrol, testWalk } from "./walks.js";

const PIN_KEPT_MS = 5 * 60_000;

function choosePin(token, name, consent) {
  return screen((done) => {
    async function accept(values) {
      const pin = newPin(values);
      await api("POST", "/invitation/accept", { token, pin, consent });
      history.replaceState(null, "", "/me");
      done(pin);
    }
    return [
      h("h1", "Choose a PIN"),
      h("p.soft", `For ${name}. This browser will open gates in that name alone.`),
      h(
        "p",
        "It opens the gate when your walk does not. Use 6 to 12 digits, not those of your screen lock, and do not let the browser save it.",
      ),
      form(accept, newPinFields(), h("button.primary", "Save the PIN")),
    ];
  });
}

function offerPasskey(authorise) {
  return screen((done) => [
    resultCard(
      "good",
      "key",
      "Add a passkey?",
      "Confirm with your face or fingerprint instead of the PIN. Anyone who knows your screen lock could use it too.",
    ),
    form(
      () => authorise("Add a passkey", addPasskey).then(done),
      h("button.primary", "Add a passkey"),
    ),
    button("quiet", "Not now", done),
  ]);
}

export async function setUp(token) {
  const invited = await api("POST", "/invitation/check", { token });
  setStep(1);
  // Whoever has agreed before is not asked again, since a "no" here would not erase their walks.
  const consent =
    invited.consented ||
    (await askConsent(`Welcome, ${invited.name}`, invited.log_days, "No thanks, I will use a PIN"));
  setStep(2);
  const pin = await choosePin(token, invited.name, consent && !invited.consented);
  // It spares typing in the steps below, but not for a phone that is put away half way through.
  // By the calendar, since timers stand still while a phone sleeps.
  const chosen = Date.now();
  const isFresh = () => Math.abs(Date.now() - chosen) < PIN_KEPT_MS;
  const authorise = (title, act) =>
    isFresh() ? act({ pin }) : prove({}, { title, verb: "Continue", act });
  if (canUsePasskeys) await offerPasskey(authorise);
  if (!consent) return;
  setStep(3);
  const enrolled = await enrol(authorise);
  setStep(4);
  if (enrolled) await testWalk(authorise);
  setStep(5);
  // New settings would cut off an app that is streaming already.
  if ((await api("GET", "/me")).has_streamed) return;
  const issued = await authorise("Streaming settings", issueSettings);
  if (issued) await showSettings(issued);
}
