(** Two facts about the constant that is chained through the layers of a network. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Norms Blocks MatrixPairs Architectures.
From Lemmaformer Require Import Lemma28 Lemma29 Lemma30.
From Lemmaformer Require Export Lemma04.
Import ListNotations.
Open Scope R_scope.

(** The constant is read from the architecture alone. *)
Lemma same_constant a b n T T' B_EB B_FF B_SA :
  leads a b n T -> leads a b n T' -> architecture T' = architecture T ->
  chained_constant B_EB B_FF B_SA T' = chained_constant B_EB B_FF B_SA T.
Proof.
  intros (<- & <- & _ & Fit) (Tokens & Inputs & _ & Fit') [= Rows Out Widths Same].
  assert (Block : forall F F' k state, outputs (final F') = outputs (final F) ->
            widths F' = widths F ->
            after_block (tokens T) k B_FF F' state = after_block (tokens T) k B_FF F state).
  { unfold after_block. now intros F F' k state -> [-> ->]%same_widths. }
  unfold chained_constant, after_embedding.
  rewrite Tokens, Inputs, Rows, (Block _ _ _ _ Out Widths).
  f_equal. rewrite Out in Fit'. revert Fit Fit' Same.
  set (start := after_block _ _ _ _ _).
  generalize start, (outputs (final (first_block T))), (stages T').
  induction (stages T) as [| [A F] l IH]; intros state k [| [A' F'] l']; try easy.
  intros (<- & _ & Fit) (Same_rows & _ & Fit') [= Heads Size Out' Widths' Same].
  cbn [fold_left after_stage]. unfold after_attention.
  rewrite Same_rows, Heads, Size, (Block _ _ _ _ Out' Widths'). rewrite Out' in Fit'.
  now apply (IH _ (outputs (final F))).
Qed.

Lemma chained_constant_ge_1 T B_EB B_FF B_SA :
  1 <= B_EB -> 1 <= B_FF -> 1 <= B_SA -> 1 <= chained_constant B_EB B_FF B_SA T.
Proof.
  intros HEB HFF HSA. set (large state := 1 <= fst state /\ 1 <= snd state).
  assert (Sum : forall x y, 1 <= x -> 1 <= y -> 1 <= x + y) by (intros; lra).
  assert (Block : forall a F state, large state -> large (after_block (tokens T) a B_FF F state)).
  { intros a F [r Delta] [Hr HDelta]. split; [| apply Sum]; cbn [after_block fst snd] in *.
    all: unfold block_growth, block_by_input, block_by_weights, depth; at_least_one. }
  assert (Attention : forall A state, large state ->
      large (after_attention (tokens T) B_SA A state)).
  { intros A [r Delta] [Hr HDelta]. split; [| apply Sum]; cbn [after_attention fst snd] in *.
    all: unfold attention_growth, attention_by_input, attention_by_weights; at_least_one. }
  assert (Stages : forall l state, large state ->
                     large (fold_left (after_stage (tokens T) B_FF B_SA) l state)).
  { induction l as [| [A F] l IH]; intros state State; [easy |]. now apply IH, Block, Attention. }
  apply Stages, Block. split; simpl; unfold embedding_growth, embedding_by_weights; at_least_one.
Qed.
