// Tables that sort by a click on a heading. The long ones also filter, and show their rows a few at a time.
const FIRST_ROWS = 12,
  MORE_ROWS = 100;
const inWords = new Intl.Collator("en", { numeric: true });

function compareCells(one, other) {
  const [a, b] = [one, other].map((cell) => cell.dataset.order);
  if (a === undefined && b === undefined) return inWords.compare(one.textContent, other.textContent);
  return (a ?? -Infinity) - (b ?? -Infinity);
}

// `prepare` is called on each row before it is shown, and `changing` before the rows move.
function manageTable(holder, { prepare, changing } = {}) {
  const body = holder.querySelector("tbody"),
    rows = [...body.rows],
    headings = [...holder.querySelectorAll("th")];
  const [search, choice, order, count, more] = ["[type=search]", ".which", ".order", ".count", ".more"].map((name) =>
    holder.querySelector(name),
  );
  const texts = new Map(
    rows.map((row) => [
      row,
      [...row.cells]
        .map((cell) => cell.textContent)
        .join(" ")
        .toLowerCase(),
    ]),
  );
  let most = search ? FIRST_ROWS : Infinity;

  function show() {
    changing?.();
    const words = search?.value.toLowerCase().split(/\s+/) ?? [];
    const isChosen = (row) => !choice?.selectedIndex || row.cells[0].textContent === choice.value;
    const matching = rows.filter((row) => isChosen(row) && words.every((word) => texts.get(row).includes(word)));
    const shown = new Set(matching.slice(0, most));
    shown.forEach((row) => prepare?.(row));
    for (const row of rows) row.classList.toggle("off", !shown.has(row));
    if (!search) return;
    count.textContent = `${shown.size} of ${matching.length} shown`;
    more.hidden = shown.size === matching.length;
  }

  function sortBy(column) {
    // Numbers start with the largest, and words with A.
    const before = headings[column].ariaSort;
    const descending = before ? before === "ascending" : headings[column].classList.contains("number");
    for (const heading of headings) heading.ariaSort = null;
    headings[column].ariaSort = descending ? "descending" : "ascending";
    rows.sort((one, other) => (descending ? -1 : 1) * compareCells(one.cells[column], other.cells[column]));
    body.append(...rows);
    show();
  }

  headings.forEach((heading, column) =>
    heading.querySelector("button")?.addEventListener("click", () => sortBy(column)),
  );
  if (search) {
    search.oninput = choice.onchange = show;
    order.onchange = () => sortBy(order.selectedIndex - 1); // a narrow screen has no headings to click
    more.onclick = () => {
      most += MORE_ROWS;
      show();
    };
  }
  show();
}
