(** Lemma 29: how far a layer's output moves when each weight moves by at most [gap].

    The constants are the printed ones. The repair is that the bound r on the input's norm is at
    least 1. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Closeness Lengths Networks.
Open Scope R_scope.

(** 2 √(d_in d_out n) r. *)
Definition embedding_by_weights (n a b : nat) (r : R) : R := 2 * root a * root b * root n * r.

(** 4 d_in d_out^(3/2) n L^2 W^(2L - 3/2) B^(2L - 1) r. *)
Definition block_by_weights (n a b L W : nat) (B r : R) : R :=
  4 * from_one a * root b ^ 3 * from_one n * INR L ^ 2
  * (from_one W ^ (2 * L - 2) * root W) * B ^ (2 * L - 1) * r.

(** 3 d^2 √n H S^2 B^3 r^3. *)
Definition attention_by_weights (n d H S : nat) (B r : R) : R :=
  3 * from_one d ^ 2 * root n * from_one H * from_one S ^ 2 * B ^ 3 * r ^ 3.

(** Two embeddings of the same sizes, on one input of norm up to r >= 1. *)
Definition lemma_29_embedding : Prop :=
  forall T T' X B gap r, tokens T' = tokens T -> d_in T' = d_in T -> d_0 T' = d_0 T ->
  1 <= B -> 0 <= gap -> alike B gap (weights_EB T) (weights_EB T') ->
  1 <= r -> frobenius (d_in T) (tokens T) X <= r ->
  frobenius (d_0 T) (tokens T) (difference (embed T' X) (embed T X))
  <= embedding_by_weights (tokens T) (d_in T) (d_0 T) r * gap.

(** Two blocks from a rows to b, with the same widths, on one input of norm up to r >= 1. *)
Definition lemma_29_feedforward : Prop :=
  forall n a b F F' X B gap r, maps a b F -> maps a b F' -> widths F' = widths F ->
  1 <= B -> 0 <= gap -> alike B gap (block_weights F) (block_weights F') ->
  1 <= r -> frobenius a n X <= r ->
  frobenius b n (difference (run_block F' X) (run_block F X))
  <= block_by_weights n a b (depth F) (width F) B r * gap.

(** Two attention layers of the same sizes, on one input of norm up to r >= 1. *)
Definition lemma_29_attention : Prop :=
  forall n A A' X B gap r,
  rows A' = rows A -> head_size A' = head_size A -> length (heads A') = length (heads A) ->
  1 <= B -> 0 <= gap -> alike B gap (attention_weights A) (attention_weights A') ->
  1 <= r -> frobenius (rows A) n X <= r ->
  frobenius (rows A) n (difference (run_attention n A' X) (run_attention n A X))
  <= attention_by_weights n (rows A) (length (heads A)) (head_size A) B r * gap.
