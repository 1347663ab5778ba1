(** The architecture of a Transformer: all that is left when its weights are forgotten. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Blocks.
From Lemmaformer Require Export Shapes.
Import ListNotations.
Open Scope R_scope.

Lemma same_widths F F' : widths F' = widths F -> depth F' = depth F /\ width F' = width F.
Proof.
  unfold widths, depth, width. intros Same.
  now rewrite <- (map_length outputs (hidden F')), Same, map_length.
Qed.

(** * The architecture fixes the number of weights *)

Lemma same_block_length F : forall F' a b, maps a b F -> maps a b F' -> widths F' = widths F ->
  length (block_weights F') = length (block_weights F).
Proof.
  induction F as [A | A F IH] using block_induction; intros F';
    destruct F' as [A' | A' F' _] using block_induction; try easy; intros a b Maps Maps' Widths.
  - apply maps_linear in Maps as [<- <-], Maps' as [Ha Hb].
    unfold block_weights. simpl. now rewrite !length_affine_weights, Ha, Hb.
  - apply maps_layer in Maps as [<- Maps], Maps' as [Ha Maps']. injection Widths as Hb Widths.
    rewrite Hb in Maps'. now rewrite !length_layer_weights, (IH F' _ _ Maps Maps' Widths), Ha, Hb.
Qed.

Lemma length_attention_weights A :
  length (attention_weights A) = (length (heads A) * (4 * (rows A * head_size A)))%nat.
Proof.
  unfold attention_weights. induction (heads A) as [| h l IH]; [easy |].
  cbn [flat_map length]. rewrite app_length, IH. unfold head_weights.
  rewrite !app_length, !length_entries. lia.
Qed.

Lemma same_stage_lengths l : forall l' a b, stages_fit a l b -> stages_fit a l' b ->
  map stage_architecture l' = map stage_architecture l ->
  length (flat_map block_weights (map snd l')) = length (flat_map block_weights (map snd l)) /\
  length (flat_map attention_weights (map fst l'))
  = length (flat_map attention_weights (map fst l)).
Proof.
  induction l as [| [A F] l IH]; intros [| [A' F'] l'] a b; try easy.
  intros (Rows & Fits & Rest) (Rows' & Fits' & Rest') [= Heads Size Out Widths Same].
  rewrite Out in Rest'. destruct (IH l' _ b Rest Rest' Same) as [FF SA].
  cbn [map flat_map fst snd].
  rewrite !app_length, FF, SA, !length_attention_weights, Heads, Size, Rows, Rows'.
  now rewrite (same_block_length F F' a (outputs (final F))).
Qed.

Lemma same_lengths {a b n T T'} : leads a b n T -> leads a b n T' ->
  architecture T' = architecture T ->
  length (weights_EB T') = length (weights_EB T) /\
  length (weights_FF T') = length (weights_FF T) /\
  length (weights_SA T') = length (weights_SA T).
Proof.
  intros (Hn & Ha & Fits & Rest) (Hn' & Ha' & Fits' & Rest') [= Rows Out Widths Same].
  rewrite Out in Rest'. rewrite Rows in Fits'.
  destruct (same_stage_lengths _ _ _ _ Rest Rest' Same) as [FF SA]. repeat split; [| | easy].
  - unfold weights_EB. now rewrite !app_length, !length_entries, Rows, Hn, Hn', Ha, Ha'.
  - unfold weights_FF, blocks. cbn [flat_map]. rewrite !app_length, FF.
    now rewrite (same_block_length (first_block T) _ (d_0 T) (outputs (final (first_block T)))).
Qed.

(** * Changing every weight *)

Section Reweighting.
  (** One function for the embedding's weights, one for the blocks' and one for attention's. *)
  Variables (g_EB g_FF g_SA : R -> R).

  Let each (g : R -> R) (A : mat) : mat := fun i j => g (A i j).

  Definition reweight_map (A : affine) : affine :=
    Affine (inputs A) (outputs A) (each g_FF (weight A)) (fun i => g_FF (bias A i)).
  Definition reweight_block (F : block) : block :=
    Block (map reweight_map (hidden F)) (reweight_map (final F)).
  Definition reweight_head (h : attention_head) : attention_head :=
    Head (each g_SA (W_O h)) (each g_SA (W_V h)) (each g_SA (W_K h)) (each g_SA (W_Q h)).
  Definition reweight_attention (A : attention) : attention :=
    Attention (rows A) (head_size A) (map reweight_head (heads A)).
  Definition reweight (T : transformer) : transformer :=
    Transformer (tokens T) (d_in T) (d_0 T) (each g_EB (W_EB T)) (each g_EB (B_EB T))
      (reweight_block (first_block T))
      (map (fun s => (reweight_attention (fst s), reweight_block (snd s))) (stages T)).

  Lemma reweight_leads a b n T : leads a b n T -> leads a b n (reweight T).
  Proof.
    assert (Block : forall F k, block_fits k F -> block_fits k (reweight_block F)).
    { intros [l A]. unfold block_fits. simpl. induction l; simpl; intuition. }
    intros (Hn & Ha & Fits & Rest). repeat split; auto; [now apply Block |]. simpl.
    revert Rest. generalize (outputs (final (first_block T))).
    induction (stages T) as [| [A F] l IH]; simpl; intuition.
  Qed.

  Lemma reweight_architecture T : architecture (reweight T) = architecture T.
  Proof.
    assert (Block : forall F, block_architecture (reweight_block F) = block_architecture F).
    { intros F. unfold block_architecture, widths. simpl. now rewrite map_map. }
    unfold architecture. cbn [reweight d_0 first_block stages]. rewrite Block, map_map. f_equal.
    apply map_ext. intros [A F]. unfold stage_architecture. cbn [fst snd reweight_attention heads].
    now rewrite Block, map_length.
  Qed.

  Let entries_each g r c A : entries r c (each g A) = map g (entries r c A).
  Proof. unfold entries. now rewrite map_map. Qed.

  Let flat_map_each {A : Type} (g : R -> R) (f : A -> list R) (change : A -> A) l :
    (forall x, f (change x) = map g (f x)) -> flat_map f (map change l) = map g (flat_map f l).
  Proof. intros H. induction l; simpl; [easy |]. now rewrite map_app, H, IHl. Qed.

  Lemma reweight_weights T :
    weights_EB (reweight T) = map g_EB (weights_EB T) /\
    weights_FF (reweight T) = map g_FF (weights_FF T) /\
    weights_SA (reweight T) = map g_SA (weights_SA T).
  Proof.
    assert (Map : forall A, affine_weights (reweight_map A) = map g_FF (affine_weights A)).
    { intros A. unfold affine_weights. simpl. now rewrite map_app, entries_each, map_map. }
    repeat split.
    - unfold weights_EB. simpl. now rewrite map_app, !entries_each.
    - unfold weights_FF. replace (blocks (reweight T)) with (map reweight_block (blocks T))
        by (unfold blocks; simpl; now rewrite !map_map).
      apply flat_map_each. intros F. unfold block_weights. cbn [reweight_block hidden final].
      now rewrite map_app, Map, (flat_map_each g_FF).
    - unfold weights_SA.
      replace (attentions (reweight T)) with (map reweight_attention (attentions T))
        by (unfold attentions; simpl; now rewrite !map_map).
      apply flat_map_each. intros A. apply flat_map_each. intros h.
      unfold head_weights. simpl. now rewrite !map_app, !entries_each.
  Qed.
End Reweighting.
