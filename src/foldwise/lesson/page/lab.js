// Shows, in each view of a lab, the frame that belongs to its controls' positions. See lab.py.
for (const lab of document.querySelectorAll(".lab")) {
  const { views, pool, resets } = JSON.parse(lab.querySelector("script").textContent);
  const settings = [...lab.querySelectorAll(".setting")];
  const elements = lab.querySelectorAll(".view");
  const shown = [];

  // Always a fresh copy, because Plotly writes into what it is given.
  const expand = (value) => {
    if (!Array.isArray(value)) return value;
    const item = pool[value[0]];
    if (Array.isArray(item)) return item.map(expand);
    if (typeof item === "string") return item;
    return Object.fromEntries(Object.entries(item).map(([name, part]) => [name, expand(part)]));
  };
  const position = (setting) => Number(setting.querySelector("[type=range], :checked").value);
  const count = (setting) => setting.querySelectorAll("data, [type=radio]").length;

  const show = () => {
    for (const slider of lab.querySelectorAll(".slider")) {
      const text = slider.querySelectorAll("data")[position(slider)].textContent;
      slider.querySelector("output").value = slider.querySelector("input").ariaValueText = text;
    }
    views.forEach(({ controls, frames }, number) => {
      const index = controls.reduce((at, one) => at * count(settings[one]) + position(settings[one]), 0);
      if (shown[number] === index) return;
      shown[number] = index;
      const frame = expand(frames[index]);
      if (Array.isArray(frame)) elements[number].innerHTML = frame.join("\n");
      else foldwise.draw(elements[number], frame);
    });
  };

  lab.addEventListener("input", ({ target }) => {
    const other = settings[resets[settings.indexOf(target.closest(".setting"))]];
    if (other) other.querySelector("[checked]").checked = true;
    show();
  });
  lab.addEventListener("submit", (event) => event.preventDefault());
  show();
}
