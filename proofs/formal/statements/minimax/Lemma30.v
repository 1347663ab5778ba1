(** Lemma 30: how much a layer can amplify a change of its input.

    The constants are the printed ones. For attention, the corner E < 1 is left out. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Closeness Lengths Networks.
Open Scope R_scope.

(** √(d_in d_out) W^(L-1) B^L. *)
Definition block_by_input (a b L W : nat) (B : R) : R :=
  root a * root b * from_one W ^ (L - 1) * B ^ L.

(** 6 d^2 √n H S^2 B^4 E^2. *)
Definition attention_by_input (n d H S : nat) (B E : R) : R :=
  6 * from_one d ^ 2 * root n * from_one H * from_one S ^ 2 * B ^ 4 * E ^ 2.

(** A block from a rows to b, with weights up to B, on any two inputs. *)
Definition lemma_30_feedforward : Prop :=
  forall n a b F X X' B, maps a b F -> 1 <= B -> bounded_by (block_weights F) B ->
  frobenius b n (difference (run_block F X') (run_block F X))
  <= block_by_input a b (depth F) (width F) B * frobenius a n (difference X' X).

(** An attention layer with weights up to B, on two inputs of norm up to E >= 1. *)
Definition lemma_30_attention : Prop :=
  forall n A X X' B E, 1 <= B -> bounded_by (attention_weights A) B ->
  1 <= E -> frobenius (rows A) n X <= E -> frobenius (rows A) n X' <= E ->
  frobenius (rows A) n (difference (run_attention n A X') (run_attention n A X))
  <= attention_by_input n (rows A) (length (heads A)) (head_size A) B E
     * frobenius (rows A) n (difference X' X).
