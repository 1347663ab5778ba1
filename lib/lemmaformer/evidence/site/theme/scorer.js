// Sphinx's own scores, but a search for "Lemma 20" puts the page of that lemma first.
// Two papers may each have a Theorem 3, so a hit is described by its group in the sidebar.
var Scorer = {
  score: (hit) => {
    const [page, title, anchor, , score] = hit;
    hit[3] ||= WORKS[page] || null;
    const words = (text) => splitQuery(text.toLowerCase()).join(" ");
    const query = new URLSearchParams(location.search).get("q") || "";
    return !anchor && words(title.split(":")[0]) === words(query) ? score + 100 : score;
  },
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
