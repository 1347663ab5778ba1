(** Theorem 3 of the slides: admissible networks that are 1-Lipschitz come within ε of every
    1-Lipschitz function of a context and a query. That statement is [lipschitz_density] in
    Lipschitz.v.

    The plan is that of the slides. The networks in C_1 form a lattice and take prescribed values
    at any two inputs, so the max-min construction of Lemma 4 applies. They are 1-Lipschitz
    because of the formula that they compute: the lift is not restricted in norm.

    Stated in statements/slides/SlidesTheorem3.v. *)

From Coq Require Import Reals List Lra Lia Psatz Classical.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Dot Means.
From Lemmaformer Require Import Formulas Anchors lemma_04_stone_weierstrass.
From Lemmaformer Require Export Steady.
Import ListNotations.
Open Scope R_scope.

Theorem lipschitz_density_proved : lipschitz_density.
Proof.
  intros d Omega [r Hr] F eps HF Heps.
  assert (bounded : is_bounded d Omega)
    by (exists (sqrt r); intros x Hx; now apply sqrt_le_1_alt, Hr).
  destruct (steady_formulas_are_dense d Omega bounded F eps HF Heps) as (f & Hf & near).
  destruct (steady_network d Omega bounded f Hf) as ([query measure] & N & allowed & runs).
  exists N. split; [easy|]. repeat split; intros; rewrite !runs; auto.
Qed.
