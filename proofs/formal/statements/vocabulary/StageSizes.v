(** The sizes and weight bounds of a Transformer whose stages repeat. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks.
Import ListNotations.
Open Scope R_scope.

(** B has exactly the depth, and at most the width, of the pair s. *)
Definition sized (B : block) (s : nat * nat) : Prop := depth B = fst s /\ (width B <= snd s)%nat.

(** T takes n tokens of dimension d through the dimension m to one number each. Its first block
    has the size [first], its last [last], and the n - 1 others [middle]. Each of its n
    attention layers has the size [attending]. *)
Definition has_size (d m n : nat) (first attending middle last : nat * nat) (T : transformer) :=
  transforms d 1 n T /\ dimension_vector T = d :: d :: repeat m n ++ [1%nat] /\
  Forall2 sized (blocks T) (first :: repeat middle (n - 1) ++ [last]) /\
  attention_sizes T = repeat attending n.

(** B_FF bounds the weights of the blocks, and B_SA those of the attention layers. *)
Definition weights_within (T : transformer) (B_FF B_SA : R) : Prop :=
  bounded_by (weights_FF T) B_FF /\ bounded_by (weights_SA T) B_SA.

(** n times the layer A, followed by the blocks [middle 0], ..., [middle (n - 2)], [last]. *)
Definition repeated (n : nat) (A : attention) (middle : nat -> block) (last : block) :=
  map (fun l => (A, middle l)) (seq 0 (n - 1)) ++ [(A, last)].
