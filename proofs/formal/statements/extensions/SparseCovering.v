(** A covering bound that counts nonzero weights, and pays a logarithm for their places. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Rate Shapes.
Import ListNotations.
Open Scope R_scope.

(** The truncated first output entry of each network with K attention layers, blocks of depth
    up to L, every other size and every weight up to Z, and up to S nonzero weights. *)
Definition sparse_class (d n K : nat) (B L Z S : R) (f : cube d n -> R) : Prop :=
  exists T, well_formed d n T /\ length (stages T) = K /\ sizes_le Z L Z Z Z T /\
    bounded_by (weights T) Z /\ count_nonzero (weights T) <= S /\
    forall x, f x = truncate B (run T (proj1_sig x) O O).

(** That class has a cover of radius 1/Z whose entropy is linear in the nonzero weights. *)
Definition sparse_covering : Prop :=
  forall (d n K L Z S : nat) (B : R),
  (1 <= d)%nat -> (1 <= n <= Z)%nat -> (1 <= L)%nat -> (2 <= Z)%nat -> 0 < B ->
  exists centres, covers centres (/ INR Z) (sparse_class d n K B (INR L) (INR Z) (INR S)) /\
    ln (INR (length centres) + 2) <= 100 * (INR K + 2) ^ 2 * INR L * (INR S + 1) * ln (INR Z).
