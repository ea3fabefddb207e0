// Copy buttons, the reader's place in the contents, and getting ready for paper.
(() => {
  for (const button of document.querySelectorAll(".copy")) {
    const label = button.textContent;
    button.hidden = !navigator.clipboard;
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(button.previousElementSibling.textContent);
      button.textContent = button.dataset.done;
      setTimeout(() => (button.textContent = label), 1500);
    });
  }

  const places = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        const link = document.querySelector(`nav a[href="#${target.id}"]`);
        if (link) link.ariaCurrent = isIntersecting ? "location" : null;
      }
    },
    { rootMargin: "-15% 0px -84% 0px" },
  );
  document.querySelectorAll("main > section").forEach((section) => places.observe(section));

  let folded = [];
  function setPrinting(printing) {
    if (printing) folded = [...document.querySelectorAll("details:not([open])")];
    folded.forEach((details) => (details.open = printing));
    document.documentElement.classList.toggle("printing", printing);
    window.foldwise?.fitAll();
  }
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
})();
