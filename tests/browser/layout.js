// What is wrong with the page's layout at the present width, as a list of sentences.
() => {
  const faults = new Set();
  if (document.documentElement.scrollWidth > innerWidth) faults.add("The page scrolls sideways.");

  const isAction = (cell) => cell.querySelector("a, button, input, select, .badge");
  const isValue = (cell) => cell.matches(".num") && /\d\.\d|–/.test(cell.textContent);

  for (const table of document.querySelectorAll("main table:not(.swagger-ui *)")) {
    const scroller = table.closest(".scroll") ?? table.parentElement;
    const fault = (words) => faults.add(`Table ${scroller.ariaLabel ?? table.rows[0].innerText}: ${words}`);
    const frame = scroller.getBoundingClientRect();
    const edges = (cell) => cell.getBoundingClientRect();
    const rows = [...table.querySelectorAll("tbody tr:not(:has([scope=rowgroup]))")];
    const names = rows.map((row) => row.querySelector("th[scope=row]"));
    if (!rows.length) continue;
    if (names.includes(null)) {
      fault("a row has no name.");
      continue;
    }
    const mains = names.map((name) => name.nextElementSibling).filter(Boolean);
    const inView = (cell) => edges(cell).left > frame.left - 1 && edges(cell).right < Math.min(frame.right, innerWidth) + 1;
    if (![...names, ...mains].every(inView)) fault("a name and its main value are not in view together.");
    const sorted = table.querySelector(".num[aria-sort]");
    if (sorted && sorted.cellIndex !== names[0].cellIndex + 1) fault("the sorted value is not beside the name.");
    if (scroller.scrollWidth <= scroller.clientWidth) continue;

    const hasMain = [...table.querySelectorAll("tbody td")].some((cell) => isValue(cell) || cell.querySelector("button"));
    if (hasMain && !mains.some((cell) => isValue(cell) || isAction(cell))) fault("beside the name is neither a value nor an action.");
    scroller.scrollLeft = scroller.scrollWidth;
    if (!names.every(inView)) fault("scrolling hides the name.");
    if (frame.right - edges(names[0]).right < 120) fault("the name leaves no room to read the rest.");
    scroller.scrollLeft = 0;
  }
  return [...faults];
}
