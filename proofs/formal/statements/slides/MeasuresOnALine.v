(** Our addition to the slides' Theorem 3, for every probability measure on an interval. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Lipschitz LipschitzMeasures PointMass SlidesTheorem3.
Open Scope R_scope.

(** The anchors are all contexts of n tokens on the centres of g + 1 cells, with the centres of Q
    equal parts as queries. Λ is ρ plus the greatest of the target's values there, each less its
    distance. *)
Definition measure_line_network (low h : R) (g n Q : nat) (F : measure -> vec -> R)
    (mu : measure) (x : vec) : R :=
  let L := INR (S g) * h in
  let term anchor :=
    let nu := mean (on_centres low h n (fst anchor)) in
    let z := centre low (L / INR Q) (snd anchor) in
    F nu (point z) - Sum g (fun j => Rabs (mu (area_ramp low h j) - nu (area_ramp low h j)))
    - Rabs (x O - z) in
  (L - h) / (2 * INR n) + L / (2 * INR Q) + greatest term (list_prod (cell_lists g n) (seq 0 Q)).

(** Λ is a Transformer in C_1, and its error is at most h/2 + (L - h)/(2n) + L/(2Q). *)
Definition measure_on_a_line : Prop :=
  forall low h g n Q F, 0 < h -> (1 <= n)%nat -> (1 <= Q)%nat ->
  let L := INR (S g) * h in let Omega := fun y : vec => low <= y O <= low + L in
  in_C1 1 Omega F ->
  transformer_in_C1 1 Omega (measure_line_network low h g n Q F) /\
  forall mu x, probability_on 1 Omega mu -> Omega x ->
    Rabs (measure_line_network low h g n Q F mu x - F mu x)
      <= h / 2 + (L - h) / (2 * INR n) + L / (2 * INR Q).
