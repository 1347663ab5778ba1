(** What goes with the slides' Lemma 1. The lemma itself is stated in Lipschitz.v. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Lipschitz.
Open Scope R_scope.

(** The neurons ReLU(W x + b), and the potential: half the sum of their squares. *)
Definition neurons (m : nat) (W : mat) (b x : vec) : vec := relu (fun j => times m W x j + b j).
Definition mlp_potential (m k : nat) (W : mat) (b x : vec) : R := square k (neurons m W b x) / 2.

(** The layer is x - τ g, where the potential lies above its tangent of slope g, and only by a
    second-order amount. So it is convex, with the gradient g. *)
Definition mlp_is_gradient_step : Prop :=
  forall m k W b x, exists g,
  (forall tau i, mlp m k W b tau x i = x i - tau * g i) /\
  forall x', let delta := fun i => x' i - x i in
    0 <= mlp_potential m k W b x' - mlp_potential m k W b x - dot m delta g
      <= square k (times m W delta) / 2.

(** If τ |W v|² > 2 |v|² for some v, then with some bias the layer stretches. *)
Definition mlp_step_is_sharp : Prop :=
  forall m k W tau v, 2 * square m v < tau * square k (times m W v) ->
  exists b x x', euclid m x x' < euclid m (mlp m k W b tau x) (mlp m k W b tau x').
