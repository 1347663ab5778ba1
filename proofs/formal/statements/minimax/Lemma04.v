(** Lemma 4: the covering number of the Transformers of one architecture.

    There are two repairs. The constant is chained from the repaired Lemmas 28 to 30, in place
    of the paper's formula (3). And each weight takes 1 + B L / radius values, in place of
    2 B L / radius, which can be below 1. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Rate Closeness Lengths Shapes Lemma28 Lemma29 Lemma30.
Import ListNotations.
Open Scope R_scope.

(** The state (r, Delta) bounds the norm of a layer's input, and its change per unit change of the
    weights. r becomes the block's growth. Delta is amplified, and the block's weights add to it. *)
Definition after_block (n a : nat) (B : R) (F : block) (state : R * R) : R * R :=
  let (r, Delta) := state in
  let b := outputs (final F) in
  (block_growth n a b (depth F) (width F) B r,
   block_by_input a b (depth F) (width F) B * Delta
   + block_by_weights n a b (depth F) (width F) B r).

(** The same for an attention layer. *)
Definition after_attention (n : nat) (B : R) (A : attention) (state : R * R) : R * R :=
  let (r, Delta) := state in
  let H := length (heads A) in
  (attention_growth n (rows A) H (head_size A) B r,
   attention_by_input n (rows A) H (head_size A) B r * Delta
   + attention_by_weights n (rows A) H (head_size A) B r).

(** An attention layer, and then its block. *)
Definition after_stage (n : nat) (B_FF B_SA : R) (state : R * R) (stage : attention * block) :=
  let (A, F) := stage in after_block n (rows A) B_FF F (after_attention n B_SA A state).

(** On the cube, an input has a norm of at most √(d_in n). *)
Definition after_embedding (B : R) (T : transformer) : R * R :=
  let r := root (d_in T) * root (tokens T) in
  (embedding_growth (tokens T) (d_in T) (d_0 T) B r,
   embedding_by_weights (tokens T) (d_in T) (d_0 T) r).

(** The last Delta, when the bounds of Lemmas 28 to 30 are chained through T's layers. *)
Definition chained_constant (B_EB B_FF B_SA : R) (T : transformer) : R :=
  snd (fold_left (after_stage (tokens T) B_FF B_SA) (stages T)
         (after_block (tokens T) (d_0 T) B_FF (first_block T) (after_embedding B_EB T))).

(** Gamma = 6 d^3 n L^2 H S^2 B_EB B_SA^4 (W B_FF)^(2L). *)
Definition envelope_base (n L : nat) (d W H S B_EB B_FF B_SA : R) : R :=
  6 * d ^ 3 * from_one n * INR L ^ 2 * H * S ^ 2 * B_EB * B_SA ^ 4 * (W ^ (2 * L) * B_FF ^ (2 * L)).

(** Moving each weight by at most [gap] moves the output by at most the constant times [gap]. *)
Definition lemma_4_constant : Prop :=
  forall a b n T T' B_EB B_FF B_SA gap X,
  leads a b n T -> leads a b n T' -> architecture T' = architecture T ->
  1 <= B_EB -> 1 <= B_FF -> 1 <= B_SA -> 0 <= gap ->
  alike B_EB gap (weights_EB T) (weights_EB T') ->
  alike B_FF gap (weights_FF T) (weights_FF T') ->
  alike B_SA gap (weights_SA T) (weights_SA T') -> in_cube a n X ->
  frobenius b n (difference (run T' X) (run T X)) <= chained_constant B_EB B_FF B_SA T * gap.

(** With K attention layers, the constant is at most Gamma to the power (2K + 4)^2. *)
Definition lemma_4_logarithm : Prop :=
  forall a b n T (L : nat) d W H S B_EB B_FF B_SA,
  1 <= d -> 1 <= W -> 1 <= H -> 1 <= S -> 1 <= B_EB -> 1 <= B_FF -> 1 <= B_SA ->
  leads a b n T -> sizes_le d (INR L) W H S T ->
  chained_constant B_EB B_FF B_SA T
  <= envelope_base n L d W H S B_EB B_FF B_SA ^ ((2 * length (stages T) + 4) ^ 2).

(** The first output entry of each network of T's architecture that keeps to the three bounds. *)
Definition architecture_class (a b n : nat) (T : transformer) (B_EB B_FF B_SA : R)
    (f : cube a n -> R) : Prop :=
  exists T', leads a b n T' /\ architecture T' = architecture T /\
    bounded_by (weights_EB T') B_EB /\ bounded_by (weights_FF T') B_FF /\
    bounded_by (weights_SA T') B_SA /\ forall x, f x = run T' (proj1_sig x) O O.

(** That class has a cover with at most 1 + B L / radius centres for each weight. *)
Definition lemma_4_cover : Prop :=
  forall a b n T B_EB B_FF B_SA radius, (1 <= b)%nat -> (1 <= n)%nat -> leads a b n T ->
  1 <= B_EB -> 1 <= B_FF -> 1 <= B_SA -> 0 < radius ->
  let values B := 1 + B * chained_constant B_EB B_FF B_SA T / radius in
  exists centres, covers centres radius (architecture_class a b n T B_EB B_FF B_SA) /\
    INR (length centres) <= values B_EB ^ length (weights_EB T)
                            * values B_FF ^ length (weights_FF T)
                            * values B_SA ^ length (weights_SA T).
