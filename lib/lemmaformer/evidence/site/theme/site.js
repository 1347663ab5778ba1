// From file:// a browser ignores `download`, and refuses to fetch. It does run a script, so each
// file that is offered has a twin, NAME.js, which hands its gzipped bytes to this function.
async function saveFile(name, base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const headers = { "Content-Type": "application/octet-stream" };
  const href = URL.createObjectURL(await new Response(stream, { headers }).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[download]");
  if (link?.protocol !== "file:") return;
  event.preventDefault();
  const script = Object.assign(document.createElement("script"), { src: `${link.href}.js` });
  script.onerror = () => location.assign(link.href);
  document.head.append(script);
});

// Only a formula that is wider than its line may scroll. Others overhang their box by a pixel or
// two, which would give each a scrollbar.
function markWideFormulas() {
  const formulas = [...document.querySelectorAll(".math")];
  formulas.forEach((formula) => formula.classList.remove("wide"));
  const isWide = (formula) => {
    const line = formula.closest("div, p, li, dd, td, th, h1, h2, h3, h4");
    return formula.querySelector("mjx-math")?.offsetWidth > line.clientWidth;
  };
  formulas.filter(isWide).forEach((formula) => formula.classList.add("wide"));
}

window.addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  markWideFormulas();
  window.addEventListener("resize", markWideFormulas);
  // Typesetting has moved the place that a link leads to.
  document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
  document.documentElement.classList.add("typeset");
});
