// A tap, or Enter, opens a figure at its full size, to be panned on a small screen.
document.addEventListener("DOMContentLoaded", () => {
  const viewer = document.body.appendChild(document.createElement("dialog"));
  viewer.className = "enlarged";
  viewer.innerHTML = "<button type='button'>Close</button><img>";
  viewer.onclick = () => viewer.close();

  for (const figure of document.querySelectorAll("article img")) {
    figure.tabIndex = 0;
    figure.onclick = () => {
      Object.assign(viewer.lastChild, { src: figure.src, alt: figure.alt });
      viewer.showModal();
    };
    figure.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or the same press would reach the Close button
      figure.click();
    };
  }
});
