(** The architecture of a Transformer: its sizes, without its weights. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks.
Import ListNotations.
Open Scope R_scope.

(** T is a well-formed network from a × n matrices to b × n matrices. *)
Definition leads (a b n : nat) (T : transformer) : Prop :=
  tokens T = n /\ d_in T = a /\ block_fits (d_0 T) (first_block T) /\
  stages_fit (outputs (final (first_block T))) (stages T) b.

(** The sizes of one block, and of an attention layer with its block. *)
Definition block_architecture (F : block) : list nat := outputs (final F) :: widths F.
Definition stage_architecture (stage : attention * block) : list nat :=
  length (heads (fst stage)) :: head_size (fst stage) :: block_architecture (snd stage).

(** The rows of the embedding, each layer's width, and the number and size of the heads. *)
Definition architecture (T : transformer) : list (list nat) :=
  (d_0 T :: block_architecture (first_block T)) :: map stage_architecture (stages T).

(** Every dimension is at most d. Blocks have a depth of at most L and a width of at most W.
    Attention layers have at most H heads, of a size of at most S. *)
Definition sizes_le (d L W H S : R) (T : transformer) : Prop :=
  (forall k, In k (dimension_vector T) -> INR k <= d) /\
  (forall F, In F (blocks T) -> INR (depth F) <= L /\ INR (width F) <= W) /\
  (forall A, In A (attentions T) -> INR (length (heads A)) <= H /\ INR (head_size A) <= S).
