(** Networks with one attention layer reach the rate, when only nonzero weights are counted.

    These statements are not in the paper. Their class is [sparse_class] with K = 1: sizes and
    weights may be as large as c m, so most of a network's weights may be 0. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Law Rate SparseCovering.
Import ListNotations.
Open Scope R_scope.

(** Theorem 3's rate, for one attention layer, a depth of c ln m, and c m^(D / (2 gamma + D))
    nonzero weights. *)
Definition one_layer_rate : Prop :=
  forall (d n s : nat) (lambda M B sigma : R),
  (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda <= 1 -> 0 <= M -> 0 < B -> 0 <= sigma ->
  let D := INR (d * n) in
  let gamma := INR s + lambda in
  exists c0, 0 < c0 /\ forall c, c0 <= c ->
  exists C, 0 < C /\ forall m : nat, (2 <= m)%nat ->
  let cells := Rpower (INR m) (D / (2 * gamma + D)) in
  let rate := Rpower (INR m) (- (2 * gamma / (2 * gamma + D))) * ln (INR m) ^ 2 in
  learns d n s lambda M B sigma (sparse_class d n 1 B (c * ln (INR m)) (c * INR m) (c * cells))
    m C rate (2 * exp (- cells)).

(** At a constant depth c, and with the nonzero weights meant for m / ln m samples, one logarithm
    is left, inside the power. *)
Definition constant_depth_rate : Prop :=
  forall (d n s : nat) (lambda M B sigma : R),
  (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda <= 1 -> 0 <= M -> 0 < B -> 0 <= sigma ->
  let D := INR (d * n) in
  let gamma := INR s + lambda in
  exists c0, 0 < c0 /\ forall c, c0 <= c ->
  exists C, 0 < C /\ forall m : nat, (2 <= m)%nat ->
  let cells := Rpower (INR m / ln (INR m)) (D / (2 * gamma + D)) in
  let rate := Rpower (ln (INR m) / INR m) (2 * gamma / (2 * gamma + D)) in
  learns d n s lambda M B sigma (sparse_class d n 1 B c (c * INR m) (c * cells))
    m C rate (2 * exp (- (INR m * rate))).

(** A network need not minimise the loss. However it was found, if it has the depth L and S
    nonzero weights, and fits the sample as well as the target does, up to [slack], then its risk
    is at most 4 slack + C L S ln m / m. *)
Definition good_fit_risk : Prop :=
  forall (d n : nat) (B sigma c : R), (1 <= d)%nat -> (1 <= n)%nat -> 0 < B -> 0 <= sigma ->
  0 <= c ->
  exists C, 0 < C /\
  forall (m : nat) (L S slack : R) (f0 : cube d n -> R) (P : law (cube d n) sigma),
  (2 <= m)%nat -> 1 <= L -> 1 <= S -> (forall x, Rabs (f0 x) <= B) ->
  let complexity := L * S * ln (INR m) in
  probability P f0 m (fun data => exists f, sparse_class d n 1 B L (c * INR m) S f /\
    loss data f <= loss data f0 + slack /\ risk P f0 f > 4 * slack + C * complexity / INR m)
  <= exp (- complexity).
