for (const picker of document.querySelectorAll(".picker")) {
  const lists = [...picker.querySelectorAll("select")];
  const panels = [...picker.querySelectorAll(".panel")];
  const keys = panels.map((panel) => JSON.parse(panel.dataset.key));

  // Each list offers only what exists, given the choices in the lists before it.
  const update = () => {
    let matching = keys;
    lists.forEach((list, part) => {
      const offered = new Set(matching.map((key) => key[part]));
      for (const option of list.options) option.hidden = option.disabled = !offered.has(option.value);
      if (!offered.has(list.value)) list.value = matching[0][part];
      matching = matching.filter((key) => key[part] === list.value);
    });
    panels.forEach((panel, i) => (panel.hidden = keys[i] !== matching[0]));
  };
  for (const list of lists) list.addEventListener("change", update);
  update();
}

// A link into something folded opens it.
const reveal = (hash) => {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  for (const details of document.querySelectorAll("details")) {
    if (details.contains(target) || details.parentElement === target) details.open = true;
  }
  target.scrollIntoView();
};
for (const link of document.querySelectorAll('a[href^="#"]')) link.addEventListener("click", () => reveal(link.hash));
reveal(location.hash);

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("header details, .section, section:not(#run) details:not(.dataset)")) details.open = true;
});
