// Shows the counts and scores at the slider's stop. See report/threshold.py.
for (const panel of document.querySelectorAll(".threshold")) {
  const { at, tp, fp, positives, negatives, weight, chart } = JSON.parse(panel.lastElementChild.textContent);
  const slider = panel.querySelector("input");
  const count = (value) => value.toLocaleString("en");
  const ratio = (part, whole) => (whole ? (part / whole).toFixed(3) : "–");

  const update = () => {
    const stop = Math.round(slider.value / slider.step);
    const called = tp[stop] + fp[stop];
    const readings = {
      at: at[stop].toFixed(3),
      tp: count(tp[stop]),
      fp: count(fp[stop]),
      fn: count(positives - tp[stop]),
      tn: count(negatives - fp[stop]),
      precision: ratio(tp[stop], called),
      recall: ratio(tp[stop], positives),
      f: ratio((1 + weight ** 2) * tp[stop], weight ** 2 * positives + called),
    };
    for (const place of panel.querySelectorAll("[data-shows]")) place.textContent = readings[place.dataset.shows];
    const shapes = [{ ...chart.layout.shapes[0], x0: at[stop], x1: at[stop] }];
    foldwise.draw(panel.querySelector(".chart"), { data: chart.data, layout: { ...chart.layout, shapes } });
  };

  slider.addEventListener("input", update);
  panel.querySelector("button").addEventListener("click", () => {
    slider.value = slider.defaultValue;
    update();
  });
  update();
}
