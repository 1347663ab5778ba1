(** Lemma 12: an attention layer that changes nothing. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks.
Import ListNotations.
Open Scope R_scope.

(** One head of size 1 on m rows, with all weights 0. *)
Definition identity_attention (m : nat) : attention :=
  Attention m 1 [Head zero_matrix zero_matrix zero_matrix zero_matrix].

(** For any numbers of rows and tokens the layer returns its input, and it has one head of size 1
    and the weight bound 1. *)
Definition lemma_12 : Prop :=
  forall m n, let A := identity_attention m in
  (forall X i j, run_attention n A X i j = X i j) /\
  (rows A = m /\ length (heads A) = 1%nat /\ head_size A = 1%nat) /\
  attention_le A 1.
