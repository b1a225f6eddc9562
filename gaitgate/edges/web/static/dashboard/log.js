// The audit log: search and export.

import { api, request, save } from "../api.js";
import { fill, h } from "../dom.js";
import { field, form, pill, plot } from "../widgets.js";
import { capital, kindOf, KINDS, when } from "../words.js";
import { pagedTable } from "./paging.js";
import { adminButton, residentLink, session } from "./state.js";

const PAGE = 50;

function entryRow(entry) {
  const [tone, kind] = kindOf(entry);
  const text = entry.kind === "acknowledged" ? entry.text : capital(entry.text); // someone's note
  return h(
    "tr",
    h("td", h("time.soft", when(entry.wall))),
    h("td", pill(tone, kind)),
    h("td", entry.gate),
    h("td", residentLink(entry.resident)),
    h(
      "td.wide",
      h("div.line", h("span.grow", text), plot(entry.detail.trace, tone)),
    ),
    h("td.soft", { "data-label": "by" }, entry.actor),
  );
}

export async function logPage(page, query) {
  const table = pagedTable(
    ["Time", "Kind", "Gate", "Resident", "What happened", "By"],
    "No entry matches.",
  );
  const input = (label, name, more) => field(label, { name, value: query.get(name), ...more });
  const choice = (label, name, options) =>
    h(
      "label.field",
      h("span", label),
      h(
        "select",
        { name },
        [["", "Any"], ...options].map(([value, text]) =>
          h("option", { value, selected: value === query.get(name) }, text),
        ),
      ),
    );

  function search(values) {
    query = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
    history.replaceState(null, "", `#log?${query}`);
    return table.show(async (before) => {
      const entries = await api(
        "GET",
        `/log?${query}&limit=${PAGE}${before ? `&before=${before}` : ""}`,
      );
      return { rows: entries.map(entryRow), next: entries.length === PAGE && entries.at(-1).id };
    });
  }

  const download = async () =>
    save("gaitgate-log.csv", await (await request("GET", `/log.csv?${query}`)).blob());
  const filters = form(
    search,
    h(
      "div.filters",
      input("Words", "text", { type: "search" }),
      input("Resident", "resident", { autocapitalize: "none" }),
      choice(
        "Gate",
        "gate",
        session.gates.map((gate) => [gate, gate]),
      ),
      choice(
        "Kind",
        "kind",
        Object.entries(KINDS).map(([kind, [, name]]) => [kind, name]),
      ),
      input("From", "since", { type: "date" }),
      input("Until", "until", { type: "date" }),
    ),
    h("div.row", h("button.primary", "Search")),
  );
  fill(
    page,
    h("div.row.apart", h("h1", "Audit log"), adminButton("", "Export CSV", download)),
    h("div.card", filters),
    h("div.card.stack.log", table.element),
  );
  filters.requestSubmit();
}
