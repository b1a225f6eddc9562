// A table that is filled a page at a time.

import { fill, h } from "../dom.js";
import { button } from "../widgets.js";

export function pagedTable(headings, ifEmpty) {
  const [rows, footer] = [h("tbody"), h("div.row.end")];
  const empty = h("p.empty", { hidden: true }, ifEmpty);
  const table = h(
    "table",
    { hidden: true },
    h(
      "thead",
      h(
        "tr",
        headings.map((text) => h("th", text)),
      ),
    ),
    rows,
  );
  let latest;

  /** `load(cursor)` gives {rows, next}. A slow answer never replaces that of a later search. */
  async function show(load, cursor) {
    latest = load;
    const page = await load(cursor);
    if (latest !== load) return;
    if (!cursor) fill(rows);
    rows.append(...page.rows);
    table.hidden = !rows.firstChild;
    empty.hidden = !table.hidden;
    footer.hidden = !page.next;
    fill(
      footer,
      button("", "Show more", () => show(load, page.next)),
    );
  }

  return { element: [table, empty, footer], show };
}
