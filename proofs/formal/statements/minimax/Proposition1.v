(** Proposition 1: a Transformer that evaluates Taylor polynomials, outside thin strips.

    Sizes are upper bounds, and logarithms are read as in Theorems.v. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Theorems.
Import ListNotations.
Open Scope R_scope.

(** Each entry of X is in one of K equal parts of [0,1], and not in its last share delta. The last
    part has no strip, so these cells hold the paper's. *)
Definition on_cells (d n K : nat) (delta : R) (X : mat) : Prop :=
  forall i j, (i < d)%nat -> (j < n)%nat -> exists k, (k < K)%nat /\
    INR k / INR K <= X i j /\ (X i j <= (INR k + 1 - delta) / INR K \/ S k = K).

(** The size tuple and the dimension vector are at most the printed ones, where the first block has
    the width w0, and the last the depth [deep] and the width [wide]. *)
Definition proposition_1_sizes (d n s : nat) (w0 deep wide : R) (T : transformer) : Prop :=
  let D := (d * n)%nat in
  let N := choose (s + D - 1) (D - 1) in
  pairs_le (block_sizes T)
    ([(4, w0)] ++ repeat (3, INR (d * N * (4 * n + 11))) (n - 1) ++ [(deep, wide)]) /\
  pairs_le (attention_sizes T)
    ([(INR ((3 * d + 1) * N), INR (Nat.max D 3))] ++ repeat (INR (3 * d * N), 3) (n - 1)) /\
  Forall2 le (dimension_vector T) ([d; d + n + 1] ++ repeat ((2 * D + 5 * d) * N) n ++ [d])%nat.

(** One constant c serves for every eps, delta and f, and K does not depend on delta. *)
Definition proposition_1 : Prop :=
  forall (d n s : nat) (lambda M : R),
  (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda <= 1 -> 0 <= M ->
  let D := (d * n)%nat in
  exists c, 0 < c /\ forall eps, 0 < eps < 1 ->
  let order (k : nat) := power (1 / eps) (INR k / (INR s + lambda)) in
  let logarithmic := c * (1 + ln (1 / eps)) in
  exists K, order 1%nat <= INR K <= c * order 1%nat /\
  forall delta f, 0 < delta <= 1 -> holder_ball d n s lambda M f ->
  exists T, well_formed d n T /\
    (* error and magnitude *)
    (forall X p q, in_cube d n X -> (p < d)%nat -> (q < n)%nat ->
       (on_cells d n K delta X -> Rabs (run T X p q - f X p q) <= eps) /\
       Rabs (run T X p q) <= c * order (7 * D + 2)%nat) /\
    (* size *)
    proposition_1_sizes d n s (c * order 1%nat) logarithmic (c * order D) T /\
    (* weights *)
    (bounded_by (weights_EB T) c /\
     bounded_by (weights_FF T) (Rmax (c * order (6 * D + 2)%nat) (1 / delta)) /\
     bounded_by (weights_SA T) logarithmic) /\
    (* parameters, zeros included *)
    (count (weights_EB T) <= c /\ count (weights_FF T) <= c * order D /\ count (weights_SA T) <= c).
