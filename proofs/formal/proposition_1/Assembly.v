(** Proposition 1's network, put together from its parts: what it computes, and its sizes. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Theorems Sums RealFacts Blocks Stacking Attending SizeFacts.
From Lemmaformer Require Import Parallel Flattening Threads Locator Coefficients.
Import ListNotations.
Open Scope R_scope.

Set Bullet Behavior "Strict Subproofs".

(** Lemma 8 runs on the upper 2D rows, and waits while Lemma 14 runs on the lower 5. *)
Definition approximator (d n K : nat) (delta : R) (U : trunk) (last : block) : transformer :=
  let D := (d * n)%nat in
  Transformer n d (d + n + 1) eye (with_positions d n zero_matrix)
    (locator d n K delta (naming U))
    (threaded (beside_attention (sum_slots D n) (round U))
              (beside_attention (waiting_layer (D + D)) (round U))
              (map (beside (waiting_block (D + D))) (middle U)) last).

(** The embedding's weights depend on the shape alone. *)
Definition embedding_weights (d n : nat) : list R :=
  entries (d + n + 1) d eye ++ entries (d + n + 1) n (with_positions d n zero_matrix).

Lemma length_flat_map_le {A} (g : A -> list R) l m :
  Forall (fun x => length (g x) <= m)%nat l -> (length (flat_map g l) <= length l * m)%nat.
Proof. induction 1; simpl; [|rewrite app_length]; lia. Qed.

Lemma length_attention_weights A :
  (length (attention_weights A) <= length (heads A) * (4 * (rows A * head_size A)))%nat.
Proof.
  apply length_flat_map_le, Forall_forall. intros h _. unfold head_weights.
  rewrite !app_length, !length_entries. lia.
Qed.

Section Assembly.
  Variables (d n K : nat) (delta b t : R) (U : trunk) (last : block).
  Let D := (d * n)%nat.
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n)%nat) (HK : (1 <= K)%nat).
  Hypotheses (HU : trunk_sizes d n U b t) (Last : maps (D + D + 5) d last).
  Let T := approximator d n K delta U last.
  Let first := locator d n K delta (naming U).
  Let between := map (beside (waiting_block (D + D))) (middle U).
  Let gathering := beside_attention (sum_slots D n) (round U).
  Let later := beside_attention (waiting_layer (D + D)) (round U).

  (** * What the last block reads *)

  Lemma embed_approximator X i j : embed T X i j = with_positions d n X i j.
  Proof.
    unfold embed, product. cbn [T approximator d_in W_EB B_EB]. unfold with_positions, above_codes.
    destruct (Nat.ltb_spec i d).
    - rewrite Sum_eye by easy. index_cases. apply Rplus_0_r.
    - rewrite Sum_zero; [apply Rplus_0_l|]. intros l Hl. unfold eye. index_cases. ring.
  Qed.

  Theorem run_approximator X q : in_cube d n (offset K delta X) ->
    exists x, (forall p, run T X p q = eval last x p) /\
      same_below D (skip D x) (row_by_row n (offset K delta X)) /\
      same_below 5 (skip (D + D) x) (digits_of n U (corner_of K delta X) q).
  Proof.
    intros Offset. destruct HU as [Naming One _ (Rows & _) _ _ Middle].
    exists (column (attended n gathering later between (run_block first (embed T X))) q).
    edestruct (attended_beside n (D + D) 5 (round U) (middle U))
      with (A := sum_slots D n) (A' := round U) as [Upper Lower]; trivial.
    { revert Middle. now apply Forall_impl. }
    { apply (run_locator d n K delta (naming U)) with (Y := embed T X);
        auto using embed_approximator. }
    repeat split.
    - intros p. unfold run. cbn [T approximator tokens stages]. now rewrite run_threaded.
    - intros i Hi. etransitivity; [apply Upper; lia | now apply gathered].
    - intros i Hi. now apply Lower.
  Qed.

  (** * The layers *)

  Let first_maps : maps (d + n + 1) (D + D + 5) first.
  Proof. apply locator_maps; trivial; apply HU. Qed.

  Let between_length : length between = (n - 1)%nat.
  Proof. unfold between. rewrite map_length. apply HU. Qed.

  Let between_sizes : Forall (fun B => maps (D + D + 5) (D + D + 5) B /\ depth B = 3%nat /\
                                       (width B <= 4 * D + 11)%nat /\
                                       (1 <= b -> block_le B b)) between.
  Proof.
    apply Forall_map. generalize (middle_sizes _ _ _ _ _ HU). apply Forall_impl.
    intros B (Maps & Deep & Wide & Light).
    assert (Level : depth (waiting_block (D + D)) = depth B) by easy.
    split; [auto using beside_maps, waiting_block_maps|]. split; [now apply depth_beside|]. split.
    - pose proof (width_beside _ _ Level).
      pose proof (width_carried 1 (identity_map (D + D)) :
        width (waiting_block _) = (2 * (D + D))%nat). lia.
    - intros Hb. apply beside_le; trivial. now apply deepen_le, block_le_linear, identity_map_le.
  Qed.

  Let attention_shapes :
    (rows gathering = D + D + 5 /\ length (heads gathering) = 4 /\
     head_size gathering = Nat.max D 3 /\
     rows later = D + D + 5 /\ length (heads later) = 3 /\ head_size later = 3)%nat.
  Proof.
    unfold gathering, later. rewrite !heads_beside. cbn [beside_attention rows head_size].
    now destruct (round_size _ _ _ _ _ HU) as (-> & -> & ->).
  Qed.

  Let its_blocks : blocks T = first :: between ++ [last] := f_equal _ (threaded_blocks _ _ _ _).
  Let its_attentions : attentions T = gathering :: repeat later (n - 1).
  Proof. rewrite <- between_length. apply threaded_attentions. Qed.

  Lemma approximator_well_formed : well_formed d n T.
  Proof.
    repeat split; [apply first_maps|]. change (first_block T) with first.
    rewrite (proj2 first_maps).
    apply threaded_fits; try easy. generalize between_sizes. now apply Forall_impl.
  Qed.

  Lemma approximator_attention_sizes :
    attention_sizes T = ((4, Nat.max D 3) :: repeat (3, 3) (n - 1))%nat.
  Proof.
    unfold attention_sizes. rewrite its_attentions. cbn [map]. rewrite map_repeat.
    now destruct attention_shapes as (_ & -> & -> & _ & -> & ->).
  Qed.

  Lemma approximator_dimensions :
    dimension_vector T = ([d; d + n + 1] ++ repeat (D + D + 5) (S (n - 1)) ++ [d])%nat.
  Proof.
    unfold dimension_vector. rewrite its_blocks, <- between_length. cbn [map repeat app].
    rewrite (proj2 first_maps). do 3 f_equal. generalize between_sizes. generalize between.
    induction 1 as [|B l [[_ E] _] _ IH]; cbn [map app length repeat]; [now rewrite (proj2 Last)|].
    now rewrite E, IH.
  Qed.

  Lemma approximator_block_sizes w0 w deep wide : INR (locator_width d n * K) <= w0 ->
    (4 * D + 11 <= w)%nat -> INR (depth last) <= deep -> INR (width last) <= wide ->
    pairs_le (block_sizes T) ([(4, w0)] ++ repeat (3, INR w) (n - 1) ++ [(deep, wide)]).
  Proof.
    intros Hw0 Hw Deep Wide. unfold block_sizes. rewrite its_blocks, <- between_length.
    destruct (locator_size d n K delta (naming U)) as [Shallow%le_INR Narrow%le_INR]; trivial;
      try apply HU.
    constructor; [split; [change (INR 4) with (1 + 1 + 1 + 1) in Shallow|]; cbn [fst snd];
      unfold first; lra|].
    generalize between_sizes. generalize between.
    induction 1 as [|B l (_ & E & Narrow' & _) _ IH]; constructor; try easy.
    cbn [fst snd]. rewrite E. split; [simpl; lra | apply le_INR; lia].
  Qed.

  (** * The weights *)

  Lemma approximator_FF_le c :
    0 < delta <= 1 -> 1 <= b -> locator_gain d n * b <= c -> block_le last c ->
    bounded_by (weights_FF T) (Rmax c (1 / delta)).
  Proof.
    intros Hdelta Hb Hc Light. pose proof (Rmax_l c (1 / delta)).
    pose proof (locator_gain_large d n).
    apply bounded_by_flat_map. rewrite its_blocks. constructor; [|apply Forall_app; split].
    - eapply block_le_weaken; [apply locator_le with (b := b) | now apply Rle_max_compat_r].
      all: trivial; apply HU.
    - generalize between_sizes. apply Forall_impl. intros B (_ & _ & _ & HB).
      apply (block_le_weaken _ b); [auto | nra].
    - constructor; [now apply (block_le_weaken _ c) | constructor].
  Qed.

  Lemma approximator_SA_le c : t <= c -> INR n <= c -> bounded_by (weights_SA T) c.
  Proof.
    intros Ht Hc. pose proof (pos_INR n).
    pose proof (bounded_by_weaken _ _ _ (round_light _ _ _ _ _ HU) Ht).
    apply bounded_by_flat_map. rewrite its_attentions. constructor.
    - apply beside_attention_le; [lra | | easy].
      now apply (bounded_by_weaken _ _ _ (sum_slots_le D n Hn)).
    - apply Forall_forall. intros A ->%repeat_spec. apply beside_attention_le; [lra | easy | easy].
  Qed.

  (** Bounds on the parameters of the blocks between, and of the attention layers. *)
  Definition between_count : nat := ((n - 1) * (3 * ((4 * D + 11) * S (4 * D + 11))))%nat.
  Definition attention_count : nat := (S (n - 1) * (4 * (4 * ((D + D + 5) * Nat.max D 3))))%nat.

  Lemma approximator_FF_count : (length (weights_FF T) <=
    12 * (locator_width d n * locator_width d n) * K ^ D + between_count
    + length (block_weights last))%nat.
  Proof.
    unfold weights_FF. rewrite its_blocks. cbn [flat_map]. rewrite flat_map_app, !app_length.
    cbn [flat_map]. rewrite app_nil_r, Nat.add_assoc. apply Nat.add_le_mono_r, Nat.add_le_mono.
    - apply locator_count; trivial; apply HU.
    - unfold between_count. rewrite <- between_length. apply length_flat_map_le.
      generalize between_sizes. apply Forall_impl. intros B (Maps & Deep & Wide & _).
      apply (length_block_weights _ _ _ (4 * D + 11)) in Maps; trivial;
        [now rewrite Deep in Maps | lia ..].
  Qed.

  Lemma approximator_SA_count : (length (weights_SA T) <= attention_count)%nat.
  Proof.
    unfold weights_SA, attention_count. rewrite its_attentions.
    rewrite <- (repeat_length later (n - 1)) at 2.
    apply (length_flat_map_le _ (gathering :: _)), Forall_forall.
    destruct attention_shapes as (R1 & H1 & S1 & R2 & H2 & S2).
    intros A [<-| ->%repeat_spec]; rewrite length_attention_weights; [now rewrite R1, H1, S1|].
    rewrite R2, H2, S2. repeat apply Nat.mul_le_mono; lia.
  Qed.
End Assembly.
