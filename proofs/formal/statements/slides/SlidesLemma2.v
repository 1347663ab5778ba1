(** What goes with the slides' Lemma 2. The lemma itself is stated in Lipschitz.v. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Lipschitz Networks PointMass.
Import ListNotations.
Open Scope R_scope.

(** With A = α and the tokens -1 and 1, every η above 2/α² stretches. *)
Definition attention_step_is_sharp : Prop :=
  forall alpha eta, 2 < eta * alpha ^ 2 ->
  let layer := attend 1 (fun _ _ => alpha) eta [(/ 2, point (-1)); (/ 2, point 1)] in
  exists x x', euclid 1 x x' < euclid 1 (layer x) (layer x').

(** The n columns of X, each with the mass 1/n. *)
Definition empirical (n : nat) (X : mat) : context :=
  map (fun k => (/ INR n, column X k)) (seq 0 n).

(** On its own tokens, the layer is the standard head with O = -η I, V = K = A and Q = I. *)
Definition attention_is_standard : Prop :=
  forall m n A eta X i k, (i < m)%nat -> (k < n)%nat ->
  run_attention n (Attention m m [Head (fun p q => - eta * eye p q) A A eye]) X i k =
  attend m A eta (empirical n X) (column X k) i.

(** The standard head whose weights are all 1 has no Lipschitz constant: on the tokens
    (x, R, -R), the first output moves more than L times as far as x. *)
Definition plainest_head (x R_ : R) : R :=
  let one := fun _ _ => 1 in
  run_attention 3 (Attention 1 1 [Head one one one one]) (matrix [[x; R_; - R_]]) O O.
Definition standard_attention_is_unbounded : Prop :=
  forall L, exists R_ x, L * Rabs x < Rabs (plainest_head x R_ - plainest_head 0 R_).

(** On [0, 1], some admissible layer moves by more than L between two contexts that are 1 apart. *)
Definition context_is_unconstrained : Prop :=
  let mu := [(1, point 0)] in let nu := [(1, point 1)] in W1_le 1 mu nu 1 /\
  forall L, exists A eta, eta_allowed 1 (fun y => 0 <= y O <= 1) A eta /\
    forall x, L < euclid 1 (attend 1 A eta mu x) (attend 1 A eta nu x).
