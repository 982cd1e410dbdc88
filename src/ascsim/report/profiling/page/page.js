
// Shows the launch that the address names, and opens its timeline when it is first seen.
const timelines = new Map();

function showLaunch() {
  const target = document.getElementById(location.hash.slice(1));
  const section = target?.closest(".launch") ?? document.querySelector(".launch:not([hidden])");
  if (!section) return;
  for (const other of document.querySelectorAll(".launch")) other.hidden = other !== section;
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.hash === `#${section.id}` ? "true" : null;
  if (target && target !== section) target.scrollIntoView();
  const card = section.querySelector(".timeline");
  if (!card || timelines.has(section)) return;
  const opening = Timeline.open(card, (anchor) => {
    location.hash = `${section.id}.${anchor}`;
    showLaunch();
  });
  timelines.set(section, opening);
  opening.catch((error) => (card.querySelector("output").textContent = `This browser cannot show it: ${error}`));
}

addEventListener("hashchange", showLaunch);
showLaunch();
