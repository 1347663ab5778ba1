(** Lemma 4's constant: Lemmas 28 to 30, chained through a whole network.

    Two networks, whose weights are at most [gap] apart, run on one input. The state (r, Delta)
    says that both matrices have a norm of at most r, and are at most Delta * gap apart.

    Stated in statements/minimax/Lemma04.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Norms Blocks MatrixPairs Architectures.
From Lemmaformer Require Import lemma_28_growth lemma_29_parameter_change lemma_30_input_change.
From Lemmaformer Require Export Lemma04.
Import ListNotations.
Open Scope R_scope.

Section Tracking.
  Variables (n : nat) (gap : R).
  Hypothesis Hgap : 0 <= gap.

  Definition tracks (a : nat) (X X' : mat) (state : R * R) : Prop :=
    1 <= fst state /\ 0 <= snd state /\ pair_le a n X X' (fst state) (snd state * gap).

  (** Change first the input, which gives Z, and then the weights. *)
  Lemma input_then_weights b Y Z Y' r by_input Delta by_weights delta :
    1 <= r -> 0 <= by_input -> 0 <= Delta -> 0 <= by_weights -> delta <= Delta * gap ->
    frobenius b n Y <= r -> frobenius b n Y' <= r ->
    frobenius b n (difference Z Y) <= by_input * delta ->
    frobenius b n (difference Y' Z) <= by_weights * gap ->
    tracks b Y Y' (r, by_input * Delta + by_weights).
  Proof.
    intros. repeat split; auto; simpl; [nra |].
    eapply Rle_trans; [apply (frobenius_triangle b n (difference Z Y) (difference Y' Z)) | nra].
    intros. unfold difference. ring.
  Qed.

  Lemma block_tracks a B F F' X X' state : 1 <= B -> block_fits a F -> block_fits a F' ->
    block_architecture F' = block_architecture F ->
    alike B gap (block_weights F) (block_weights F') -> tracks a X X' state ->
    tracks (outputs (final F)) (run_block F X) (run_block F' X') (after_block n a B F state).
  Proof.
    destruct state as [r Delta].
    intros HB Fits Fits' [= Out Widths] Alike (Hr & HDelta & Size & Size' & Apart). simpl in Hr.
    destruct (alike_bounded _ _ _ _ Alike), (same_widths _ _ Widths) as [Depth Width].
    eapply (input_then_weights _ _ (run_block F X')); try eassumption.
    - unfold block_growth, depth. at_least_one.
    - unfold block_by_input. nonnegative.
    - unfold block_by_weights. nonnegative.
    - now apply lemma_28_feedforward_holds.
    - rewrite <- Depth, <- Width. now apply lemma_28_feedforward_holds.
    - now apply lemma_30_feedforward_holds.
    - now apply lemma_29_feedforward_holds.
  Qed.

  Lemma attention_tracks B A A' X X' state : 1 <= B ->
    rows A' = rows A -> head_size A' = head_size A -> length (heads A') = length (heads A) ->
    alike B gap (attention_weights A) (attention_weights A') -> tracks (rows A) X X' state ->
    tracks (rows A) (run_attention n A X) (run_attention n A' X') (after_attention n B A state).
  Proof.
    destruct state as [r Delta].
    intros HB Rows HeadSize Heads Alike (Hr & HDelta & Size & Size' & Apart). simpl in Hr.
    destruct (alike_bounded _ _ _ _ Alike).
    eapply (input_then_weights _ _ (run_attention n A X')); try eassumption.
    - unfold attention_growth. at_least_one.
    - unfold attention_by_input. nonnegative.
    - unfold attention_by_weights. nonnegative.
    - now apply lemma_28_attention_holds.
    - rewrite <- Rows, <- HeadSize, <- Heads in *. now apply lemma_28_attention_holds.
    - now apply lemma_30_attention_holds.
    - now apply lemma_29_attention_holds.
  Qed.

  Lemma stages_track B_FF B_SA b l : 1 <= B_FF -> 1 <= B_SA -> forall l' a X X' state,
    stages_fit a l b -> stages_fit a l' b -> map stage_architecture l' = map stage_architecture l ->
    alike B_FF gap (flat_map block_weights (map snd l)) (flat_map block_weights (map snd l')) ->
    alike B_SA gap (flat_map attention_weights (map fst l))
                   (flat_map attention_weights (map fst l')) ->
    tracks a X X' state ->
    tracks b (run_stages n l X) (run_stages n l' X') (fold_left (after_stage n B_FF B_SA) l state).
  Proof.
    intros HFF HSA. induction l as [| [A F] l IH]; intros [| [A' F'] l'] a X X' state; try easy.
    - now intros ->.
    - intros (<- & Fits & Rest) (Rows & Fits' & Rest') [= Heads Size Out Widths Same] FF SA Input.
      apply Forall2_app_split in FF as [Block FF];
        [| symmetry; now apply (same_block_length F F' (rows A) (outputs (final F)))].
      apply Forall2_app_split in SA as [Attention SA];
        [| cbn [fst]; now rewrite !length_attention_weights, Heads, Size, Rows].
      rewrite Out in Rest'. apply (IH l' _ _ _ _ Rest Rest' Same FF SA).
      apply block_tracks; auto; [unfold block_architecture; congruence |].
      now apply attention_tracks.
  Qed.

  Lemma embedding_tracks B T T' X : 1 <= B ->
    tokens T = n -> tokens T' = n -> d_in T' = d_in T -> d_0 T' = d_0 T ->
    alike B gap (weights_EB T) (weights_EB T') -> in_cube (d_in T) n X ->
    tracks (d_0 T) (embed T X) (embed T' X) (after_embedding B T).
  Proof.
    intros HB Hn Tokens Inputs Rows Alike Cube. unfold tracks. rewrite <- Hn in *. clear Hn.
    destruct (alike_bounded _ _ _ _ Alike).
    assert (Hr : 1 <= root (d_in T) * root (tokens T)) by at_least_one.
    assert (Input : frobenius (d_in T) (tokens T) X <= root (d_in T) * root (tokens T)).
    { rewrite <- Rmult_1_r. apply frobenius_le_roots; [lra |]. intros i j Hi Hj.
      specialize (Cube i j Hi Hj). apply Rabs_le. lra. }
    repeat split; simpl.
    - unfold embedding_growth. at_least_one.
    - unfold embedding_by_weights. nonnegative.
    - now apply lemma_28_embedding_holds.
    - rewrite <- Tokens, <- Inputs, <- Rows in *. now apply lemma_28_embedding_holds.
    - now apply (lemma_29_embedding_holds T T' X B).
  Qed.
End Tracking.

Lemma network_tracks a b n T T' B_EB B_FF B_SA gap X :
  leads a b n T -> leads a b n T' -> architecture T' = architecture T ->
  1 <= B_EB -> 1 <= B_FF -> 1 <= B_SA -> 0 <= gap ->
  alike B_EB gap (weights_EB T) (weights_EB T') -> alike B_FF gap (weights_FF T) (weights_FF T') ->
  alike B_SA gap (weights_SA T) (weights_SA T') -> in_cube a n X ->
  0 <= chained_constant B_EB B_FF B_SA T /\
  frobenius b n (difference (run T' X) (run T X)) <= chained_constant B_EB B_FF B_SA T * gap.
Proof.
  intros (<- & <- & Fits & Rest) (Tokens & Inputs & Fits' & Rest') [= Rows Out Widths Same].
  intros HEB HFF HSA Hgap EB FF SA Cube. rewrite Rows in Fits'. rewrite Out in Rest'.
  apply Forall2_app_split in FF as [First FF];
    [| symmetry; now apply (same_block_length _ _ (d_0 T) (outputs (final (first_block T))))].
  unfold run, chained_constant. rewrite Tokens.
  edestruct (stages_track (tokens T) gap Hgap B_FF B_SA b (stages T) HFF HSA (stages T'))
    as (_ & Positive & _ & _ & Apart); try eassumption; [| split; eassumption].
  apply block_tracks; auto; [unfold block_architecture; congruence |]. now apply embedding_tracks.
Qed.

Theorem lemma_4_constant_holds : lemma_4_constant.
Proof. intros a b n T T' B_EB B_FF B_SA gap X. intros. now apply (network_tracks a b n). Qed.
