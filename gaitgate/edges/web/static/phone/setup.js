// From an invitation to a phone that opens gates.

import { api } from "../api.js";
import { h } from "../dom.js";
import { button, form } from "../widgets.js";
import { addPasskey, canUsePasskeys, newPin, newPinFields } from "./proof.js";
import { resultCard, screen, setStep } from "./screen.js";
import { issueSettings, showSettings } from "./streaming.js";
import { askConsent, enrol, testWalk } from "./walks.js";

const PIN_KEPT_MS = 10 * 60_000;

function choosePin(token, consent) {
  return screen((done) => {
    async function accept(values) {
      const pin = newPin(values);
      await api("POST", "/invitation/accept", { token, pin, consent });
      history.replaceState(null, "", "/me");
      done({ pin });
    }
    return [
      h("h1", "Choose a PIN"),
      h(
        "p",
        "It opens the gate when your walk does not. Use 6 to 12 digits, not those of your screen lock, and do not let the browser save it.",
      ),
      form(accept, newPinFields(), h("button.primary", "Save the PIN")),
    ];
  });
}

function offerPasskey(proof) {
  return screen((done) => [
    resultCard(
      "good",
      "key",
      "Add a passkey?",
      "Confirm with your face or fingerprint instead of the PIN. Anyone who knows your screen lock could use it too.",
    ),
    form(() => addPasskey(proof).then(done), h("button.primary", "Add a passkey")),
    button("quiet", "Not now", done),
  ]);
}

export async function setUp(token) {
  const invited = await api("POST", "/invitation/check", { token });
  setStep(1);
  const consent = await askConsent(
    `Welcome, ${invited.name}`,
    invited.log_days,
    "No thanks, I will use a PIN",
  );
  setStep(2);
  // Held for the steps below, and dropped if the phone is put away half way through.
  const proof = await choosePin(token, consent);
  const forget = setTimeout(() => location.reload(), PIN_KEPT_MS);
  const authorise = (_, act) => act(proof);
  if (canUsePasskeys) await offerPasskey(proof);
  if (consent) {
    setStep(3);
    const enrolled = await enrol(authorise);
    setStep(4);
    if (enrolled) await testWalk(authorise);
    setStep(5);
    // New settings would cut off an app that is streaming already.
    const issued = !(await api("GET", "/me")).has_streamed && (await issueSettings(proof));
    delete proof.pin;
    clearTimeout(forget);
    if (issued) await showSettings(issued);
  }
  clearTimeout(forget);
}
