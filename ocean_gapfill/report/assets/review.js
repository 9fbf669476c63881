// The reviewer's decisions on findings and gaps, and the settings file that they make.
const decisions = new Map(); // by table row: { setting, reason }
let isSaved = true;

// JSON's strings are TOML's, but for the delete character and half a surrogate pair.
function tomlValue(value) {
  if (Array.isArray(value)) return `[${value.map(tomlValue).join(", ")}]`;
  return JSON.stringify(value.toWellFormed?.() ?? value).replaceAll("\x7f", "\\u007f");
}

function tomlPeriod(setting, period) {
  const given = Object.entries(period).filter(([, value]) => value.length !== 0);
  return [`[[${setting}]]`, ...given.map(([key, value]) => `${key} = ${tomlValue(value)}`)].join("\n");
}

// The fill's own settings, its earlier decisions that are not withdrawn, and the new ones.
function settingsFile() {
  const earlier = [...document.querySelectorAll("#overrules tbody tr")].filter((row) => !decisions.has(row));
  const kept = earlier.map(({ dataset }) => tomlPeriod(dataset.setting, JSON.parse(dataset.period)));
  const made = [...decisions]
    .filter(([, { setting }]) => setting)
    .map(([{ dataset }, { setting, reason }]) => {
      const found = setting === "bad_periods" ? dataset.reason : "";
      return tomlPeriod(setting, { ...JSON.parse(dataset.period), reason: reason.trim() || found });
    });
  return `${[record.settings.trim(), ...kept, ...made].filter(Boolean).join("\n\n")}\n`;
}

function showDecisions() {
  document.getElementById("settings-file").textContent = settingsFile();
  for (const button of document.querySelectorAll(".save")) {
    button.querySelector("span").textContent = decisions.size ? `(${decisions.size})` : "";
    button.classList.toggle("unsaved", !isSaved);
  }
  document.querySelector("nav .save").hidden = !decisions.size;
  document.getElementById("decisions").classList.toggle("screen", !decisions.size);
}

function save() {
  const link = element("a", {
    download: "review.toml",
    href: URL.createObjectURL(new Blob([settingsFile()], { type: "application/toml" })),
  });
  link.click();
  isSaved = true;
  showDecisions();
}

// Gives a row the buttons of its table. A button that is pressed again takes its decision back.
function addControls(row) {
  const cell = row.querySelector(".decision");
  if (!row.dataset.period || cell.firstChild) return;
  cell.append(fromTemplate(`${row.closest(".table").id}-controls`));
  const buttons = [...cell.querySelectorAll("button")],
    reason = cell.querySelector("input");
  const update = () => {
    const pressed = buttons.find((button) => button.ariaPressed === "true");
    if (pressed) decisions.set(row, { setting: pressed.value, reason: reason?.value });
    else decisions.delete(row);
    isSaved = !decisions.size;
    showDecisions();
  };
  for (const button of buttons) {
    button.onclick = () => {
      for (const each of buttons) each.ariaPressed = each === button && each.ariaPressed !== "true";
      update();
    };
  }
  reason?.addEventListener("input", update);
}

// A click on a row opens its series beneath it, so that the reviewer never loses the place in the list.
let closeUp = null;

function closeCloseUp() {
  closeUp?.remove();
  closeUp = null;
}

function toggleCloseUp(row) {
  const wasOpen = closeUp?.row === row;
  closeCloseUp();
  if (wasOpen) return;
  const series = everySeries[row.dataset.series],
    from = +row.dataset.from,
    to = +row.dataset.to;
  const below = fromTemplate("close-up"),
    cell = below.cells[0],
    opener = row.querySelector("button");
  cell.colSpan = row.cells.length;
  row.after(below);
  const view = new View(cell.querySelector(".tools"));
  const room = Math.max(to - from, 24 * series.step);
  view.zoomTo(from - room, to + room);
  const isGap = row.closest("#gap-list");
  const removeFigure = addSeriesFigure(
    cell.querySelector(".figures"),
    view,
    series,
    isGap ? [{ from, to, colour: colours.chosen }] : [],
  );
  opener.ariaExpanded = true;
  closeUp = {
    row,
    remove() {
      removeFigure();
      below.remove();
      opener.ariaExpanded = false;
    },
  };
  below.scrollIntoView({ block: "nearest" });
  row.scrollIntoView({ block: "nearest" });
}

function offerReview(holder) {
  manageTable(holder, { prepare: addControls, changing: closeCloseUp });
  holder.querySelector("tbody").addEventListener("click", ({ target }) => {
    const row = target.closest("tr");
    if (row?.dataset.series && !target.closest(".decision")) toggleCloseUp(row);
  });
}
