(** Lemma 28: how much a layer can enlarge its input, in the Frobenius norm.

    The constants are the printed ones. The repair is that, for a layer with a bias, the bound r
    on the input's norm is at least 1. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Closeness Lengths Networks.
Open Scope R_scope.

(** 2 √(d_in d_out n) B r. *)
Definition embedding_growth (n a b : nat) (B r : R) : R := 2 * root a * root b * root n * B * r.

(** 2 √(d_in d_out n) L W^(L-1) B^L r. *)
Definition block_growth (n a b L W : nat) (B r : R) : R :=
  2 * root a * root b * root n * INR L * from_one W ^ (L - 1) * B ^ L * r.

(** 2 d √n H S B^2 r. *)
Definition attention_growth (n d H S : nat) (B r : R) : R :=
  2 * from_one d * root n * from_one H * from_one S * B ^ 2 * r.

(** An embedding with weights up to B, on an input of norm up to r >= 1. *)
Definition lemma_28_embedding : Prop :=
  forall T X B r, 1 <= B -> bounded_by (weights_EB T) B ->
  1 <= r -> frobenius (d_in T) (tokens T) X <= r ->
  frobenius (d_0 T) (tokens T) (embed T X) <= embedding_growth (tokens T) (d_in T) (d_0 T) B r.

(** A block from a rows to b, with weights up to B, on an input of norm up to r >= 1. *)
Definition lemma_28_feedforward : Prop :=
  forall n a b F X B r, maps a b F -> 1 <= B -> bounded_by (block_weights F) B ->
  1 <= r -> frobenius a n X <= r ->
  frobenius b n (run_block F X) <= block_growth n a b (depth F) (width F) B r.

(** An attention layer with weights up to B, on an input of norm up to any r. *)
Definition lemma_28_attention : Prop :=
  forall n A X B r, 1 <= B -> bounded_by (attention_weights A) B ->
  frobenius (rows A) n X <= r ->
  frobenius (rows A) n (run_attention n A X)
  <= attention_growth n (rows A) (length (heads A)) (head_size A) B r.
