// Shrink a slide's content, if need be, until it fits its frame.
function fit(slide) {
  const [frame, content] = [".frame", ".content"].map((name) => slide.querySelector(name));
  const scale = Math.min(
    1,
    frame.clientWidth / content.scrollWidth || 1,
    frame.clientHeight / content.scrollHeight || 1,
  );
  const offset = ((content.clientWidth - content.scrollWidth) / 2) * scale;
  content.style.transform = `translateX(${offset}px) scale(${scale})`;
  slide.dataset.scale = scale;
}

window.MathJax = {
  options: { enableMenu: false },
  startup: {
    pageReady: async () => {
      await MathJax.startup.defaultPageReady();
      Reveal.on("slidechanged", (event) => fit(event.currentSlide));
      await Reveal.initialize({
        width: 1280,
        height: 720,
        center: false,
        controls: false,
        hash: true,
        slideNumber: "c/t",
        transition: "none",
        plugins: [RevealNotes],
      });
      fit(Reveal.getCurrentSlide());
    },
  },
};
