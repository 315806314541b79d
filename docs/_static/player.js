// Sliders and animations from saved frames. A frame is fetched when it is first shown.
document.addEventListener("DOMContentLoaded", () => {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  for (const player of document.querySelectorAll(".player")) {
    const controls = JSON.parse(player.dataset.controls);
    const picture = player.querySelector("img");
    const panel = player.appendChild(make("div", { className: "player-controls" }));

    const rows = controls.map(({ name, labels, start }) => {
      const slider = make("input", { type: "range", max: labels.length - 1, value: start });
      const readout = make("output");
      panel.appendChild(make("label")).append(make("span", { textContent: name }), slider, readout);
      slider.addEventListener("input", () => show());
      return { slider, readout, labels };
    });

    const show = () => {
      let frame = 0;
      for (const { slider, readout, labels } of rows) {
        frame = frame * labels.length + slider.valueAsNumber;
        slider.ariaValueText = readout.value = labels[slider.valueAsNumber];
      }
      picture.src = `${player.dataset.frames}/${frame}.png`;
    };
    show();

    if (!controls[0].milliseconds) continue;
    const [{ slider, labels }] = rows;
    const [back, play, forward] = ["Back", "Play", "Step"].map((textContent) =>
      make("button", { type: "button", textContent }),
    );
    panel.appendChild(make("div")).append(back, play, forward);

    let timer = null;
    const move = (by) => {
      slider.value = (slider.valueAsNumber + by + labels.length) % labels.length;
      show();
    };
    const pause = () => {
      clearInterval(timer);
      [timer, play.textContent] = [null, "Play"];
    };
    const tick = () => {
      if (picture.complete) move(1);
      if (slider.valueAsNumber === labels.length - 1) pause();
    };
    play.onclick = () => {
      if (timer) return pause();
      [timer, play.textContent] = [setInterval(tick, controls[0].milliseconds), "Pause"];
    };
    back.onclick = () => (pause(), move(-1));
    forward.onclick = () => (pause(), move(1));
    slider.addEventListener("input", pause);
  }
});
