// Draws every figure of the page. A widget's script draws its own with foldwise.draw(element, chart).
window.foldwise = (() => {
  const template = JSON.parse(document.getElementById("theme").textContent);
  const config = { displayModeBar: false, showTips: false, showAxisDragHandles: false };
  // On a touch screen, dragging across a chart should scroll the page.
  const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";

  function fit(element) {
    const width = element.clientWidth;
    if (width && element.layout && element.layout.width !== width) Plotly.relayout(element, { width });
  }
  const sizes = new ResizeObserver((entries) => entries.forEach((entry) => fit(entry.target)));

  function draw(element, chart) {
    const layout = { template, dragmode, ...chart.layout, width: element.clientWidth || 600 };
    sizes.observe(element);
    return Plotly.react(element, chart.data, layout, config);
  }

  for (const spec of document.querySelectorAll(".chart + script")) {
    draw(spec.previousElementSibling, JSON.parse(spec.textContent));
  }
  return { draw, fitAll: () => document.querySelectorAll(".js-plotly-plot").forEach(fit) };
})();
