(** Two parts of Theorem 3: the entropy of its class, and its sizes. The theorem itself is stated
    in Rate.v. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Rate.
Import ListNotations.
Open Scope R_scope.

(** The class of Theorem 3, with the sizes meant for N samples, has a cover of radius 1/m whose
    entropy is at most a constant times N^(D / (2 gamma + D)) (ln m)^2. *)
Definition entropy_bound : Prop :=
  forall (d n s : nat) (lambda B c : R),
  (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda <= 1 -> 0 < B -> 0 < c ->
  let D := INR (d * n) in
  let gamma := INR s + lambda in
  exists K, 0 < K /\ forall m N, 2 <= m -> 1 <= N <= 4 * m ->
  exists centres, covers centres (/ m) (transformer_class d n s lambda B c m N) /\
    ln (INR (length centres) + 2) <= K * (Rpower N (D / (2 * gamma + D)) * ln m ^ 2).

(** With the sizes meant for N samples, some network is within N^(-gamma / (2 gamma + D)) of the
    target. Theorem 3 has N = m. *)
Definition theorem_3_sizes : Prop :=
  forall (d n s : nat) (lambda M : R), (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda <= 1 -> 0 <= M ->
  let gamma := INR s + lambda in
  exists c0, 0 < c0 /\ forall c m N f0, c0 <= c -> 2 <= m -> 1 < N <= 4 * m ->
  holder d n s lambda M f0 ->
  exists T, well_formed d n T /\ within_sizes d n s lambda c m N T /\
    forall X, in_cube d n X ->
      Rabs (run T X O O - f0 X) <= / Rpower N (gamma / (2 * gamma + INR (d * n))).
