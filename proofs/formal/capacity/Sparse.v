(** A covering bound that counts nonzero weights, and pays a logarithm for their places.

    A network's code is its architecture, and the place and the rounded value of each nonzero
    weight. Every count is a power of one whole number Z that bounds all sizes and weights.

    Stated in statements/extensions/SparseCovering.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Rate Sums RealFacts Norms Blocks.
From Lemmaformer Require Import MatrixPairs Counting Architectures Chaining Envelope.
From Lemmaformer Require Import lemma_04_covering lemma_05_truncation.
From Lemmaformer Require Export SparseCovering.
Import ListNotations.
Open Scope R_scope.

(** * The code of a list of weights *)

Section Support.
  Variables (B : R) (G : nat).
  Hypotheses (HB : 0 < B) (HG : (1 <= G)%nat).

  (** The place, counted from [start], and the piece of each nonzero weight. *)
  Fixpoint support (start : nat) (l : list R) : list (nat * nat) :=
    match l with
    | [] => []
    | w :: rest => (if Req_EM_T w 0 then [] else [(start, piece_of B G w)])
      ++ support (S start) rest
    end.

  Lemma support_length l : forall start, INR (length (support start l)) = count_nonzero l.
  Proof.
    unfold count_nonzero. induction l as [| w l IH]; intros start; [easy |]. cbn [support Sum_over].
    rewrite app_length, plus_INR, IH. now destruct Req_EM_T.
  Qed.

  Lemma support_range l : forall start p, In p (support start l) ->
    (start <= fst p < start + length l /\ snd p < G)%nat.
  Proof.
    induction l as [| w l IH]; intros start p; [easy |]. cbn [support length].
    intros [Here | Later%IH]%in_app_or; [| lia]. pose proof (piece_of_lt B G w HG).
    destruct Req_EM_T; [easy |]. destruct Here as [<- | []]. simpl. lia.
  Qed.

  Lemma same_support l :
    forall l' start, length l' = length l -> support start l' = support start l ->
    bounded_by l B -> bounded_by l' B -> alike B (2 * (B / INR G)) l l'.
  Proof.
    induction l as [| w l IH]; intros [| w' l'] start Length Same Bounded Bounded';
      try discriminate;
      [constructor |].
    pose proof (Bounded w (or_introl eq_refl)) as Hw.
    pose proof (Bounded' w' (or_introl eq_refl)) as Hw'.
    destruct (midpoint_near B G w HB HG Hw) as [_ Near], (midpoint_near B G w' HB HG Hw')
      as [_ Near'].
    (* The support of the rest cannot begin at this place. *)
    assert (Fresh : forall k rest rest', support (S start) rest <> (start, k) :: rest').
    { intros k rest rest' E. pose proof (support_range rest (S start) (start, k)) as Range.
      rewrite E in Range. specialize (Range (or_introl eq_refl)). simpl in Range. lia. }
    (* So the first weights are both 0, or lie in one piece, and the rests have one support. *)
    assert (piece_of B G w' = piece_of B G w /\ support (S start) l' = support (S start) l)
      as [Piece Rest].
    { cbn [support] in Same. destruct (Req_EM_T w 0), (Req_EM_T w' 0); cbn [app] in Same.
      - now subst.
      - now destruct (Fresh _ _ _ (eq_sym Same)).
      - now destruct (Fresh _ _ _ Same).
      - now injection Same. }
    (* Two numbers in one piece are both within B/G of its midpoint. *)
    constructor.
    - rewrite Piece in Near'. repeat split; trivial. rewrite Rabs_le_iff in *. lra.
    - apply (IH l' (S start)); auto; intros v Hv; [apply Bounded | apply Bounded']; now right.
  Qed.
End Support.

(** * Everything is a power of Z *)

Section Powers.
  Variables (d n K L Z : nat).
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n <= Z)%nat) (HL : (1 <= L)%nat) (HZ : (2 <= Z)%nat).

  Let z := INR Z.
  Let E := (4 * ((K + 2) * (K + 2)) * L)%nat.
  Let Hz : 2 <= z := le_INR 2 Z HZ.
  Let HE : (8 * (K + 2) * L <= E)%nat.
  Proof. unfold E. nia. Qed.

  (** The networks of the class, with any weights. *)
  Let allowed T := well_formed d n T /\ length (stages T) = K /\ sizes_le z (INR L) z z z T.

  Let below_power k : (k < Z ^ k)%nat.
  Proof. apply Nat.pow_gt_lin_r. lia. Qed.

  Let next_power e : (S (Z ^ e) <= Z ^ S e)%nat.
  Proof. pose proof (below_power e). simpl. nia. Qed.

  Lemma few_lists {A : Type} (P : A -> Prop) e k : at_most (Z ^ e) P ->
    at_most (Z ^ (S e * k)) (fun l => (length l <= k)%nat /\ Forall P l).
  Proof.
    intros Few. apply (at_most_weaken (at_most_short_lists k Few)); [| easy].
    rewrite Nat.pow_mul_r. apply Nat.pow_le_mono_l, next_power.
  Qed.

  Lemma few_architectures :
    at_most (Z ^ (2 * E)) (fun a => exists T, allowed T /\ a = architecture T).
  Proof.
    apply (at_most_weaken (few_lists _ _ (S K) (few_lists _ 2 (L + 2) (at_most_below _)))).
    - apply Nat.pow_le_mono_r; nia.
    - intros a (T & (_ & Stages & Dimensions & Blocks & Heads) & ->).
      assert (Small : forall k, INR k <= z -> (k < Z ^ 2)%nat) by (intros k ?%INR_le; simpl; nia).
      assert (Block : forall F, In F (blocks T) -> (length (block_architecture F) <= L)%nat /\
                        Forall (fun k => (k < Z ^ 2)%nat) (block_architecture F)).
      { intros F HF. destruct (Blocks F HF) as [Depth%INR_le Width%INR_le%list_max_le].
        split; [unfold block_architecture, widths; simpl; now rewrite map_length | constructor].
        - apply Small, Dimensions. do 2 right. now apply (in_map (fun B => outputs (final B))).
        - revert Width. apply Forall_impl. intros k Hk. now apply Small, le_INR. }
      split; [simpl; rewrite map_length; lia | constructor].
      + destruct (Block _ (or_introl eq_refl)). split; [cbn [length]; lia | constructor; trivial].
        apply Small, Dimensions. simpl. auto.
      + apply Forall_map, Forall_forall. intros stage Stage. unfold stage_architecture.
        destruct (Block _ (or_intror (in_map snd _ _ Stage))), (Heads _ (in_map fst _ _ Stage)).
        split; [cbn [length]; lia | auto].
  Qed.

  Lemma stage_weights_few b l : forall a, stages_fit a l b -> (a <= Z)%nat ->
    (forall A F, In (A, F) l -> (outputs (final F) <= Z /\ depth F <= L /\ width F <= Z /\
                                 length (heads A) <= Z /\ head_size A <= Z)%nat) ->
    (length (flat_map block_weights (map snd l)) + length (flat_map attention_weights (map fst l))
     <= length l * (L * (Z * S Z) + Z * (4 * (Z * Z))))%nat.
  Proof.
    induction l as [| [A F] l IH]; intros a Fit Ha Sizes; [easy |].
    destruct Fit as (<- & Fits & Rest), (Sizes A F (or_introl eq_refl))
      as (Out & Depth & Width & H & S).
    specialize (IH _ Rest Out (fun A F Later => Sizes A F (or_intror Later))).
    pose proof (length_block_weights _ _ F Z (conj Fits eq_refl) Ha Out Width).
    pose proof (Nat.mul_le_mono_r _ _ (Z * Datatypes.S Z) Depth).
    assert (length (attention_weights A) <= Z * (4 * (Z * Z)))%nat
      by (rewrite length_attention_weights; auto using Nat.mul_le_mono).
    cbn [map flat_map fst snd length]. rewrite !app_length. lia.
  Qed.

  Lemma few_places T : allowed T -> (length (weights T) <= Z ^ E)%nat.
  Proof.
    intros ((Tokens & _ & Fits & Rest) & Stages & Dimensions & Blocks & Heads).
    (* Every dimension, width, and number or size of heads is at most Z. *)
    assert (Rows : forall k, In k (dimension_vector T) -> (k <= Z)%nat) by auto using INR_le.
    assert (d_in T <= Z /\ d_0 T <= Z /\ outputs (final (first_block T)) <= Z)%nat
      as (In & Zero & One)
      by (repeat split; apply Rows; simpl; auto).
    destruct (Blocks _ (or_introl eq_refl)) as [Depth%INR_le Width%INR_le].
    pose proof (length_block_weights _ _ _ Z (conj Fits eq_refl) Zero One Width) as First.
    pose proof (Nat.mul_le_mono_r _ _ (Z * S Z) Depth).
    pose proof (Nat.mul_le_mono _ _ _ _ Zero In).
    pose proof (Nat.mul_le_mono _ _ _ _ Zero (proj2 Hn)).
    (* So each of K + 1 stages has at most L Z (Z + 1) weights in its block, and 4 Z^3 besides. *)
    apply Nat.le_trans with (S K * (L * (Z * S Z) + Z * (4 * (Z * Z))))%nat.
    - apply stage_weights_few in Rest; trivial.
      + unfold weights, weights_EB, weights_FF, weights_SA, blocks, attentions. cbn [flat_map].
        rewrite !app_length, !length_entries, Tokens. rewrite Stages in Rest.
        assert (Z * Z <= Z * (Z * Z))%nat by (clear - HZ; nia). lia.
      + intros A F Stage. pose proof (in_map snd _ _ Stage) as HF.
        destruct (Blocks F (or_intror HF)), (Heads A (in_map fst _ _ Stage)).
        repeat split; auto using INR_le.
        apply Rows. do 3 right. now apply (in_map (fun B => outputs (final B))).
    - (* As Z >= 2, each factor is below a power of Z. *)
      apply Nat.le_trans with (Z ^ K * (Z ^ (L + 4) * Z ^ 3))%nat.
      + apply Nat.mul_le_mono; [apply below_power |].
        apply Nat.le_trans with ((L + 4) * Z ^ 3)%nat;
          [| apply Nat.mul_le_mono_r, Nat.lt_le_incl, below_power].
        assert (Z * S Z <= Z ^ 3)%nat as Cube by (clear - HZ; simpl; nia).
        apply (Nat.mul_le_mono_l _ _ L) in Cube. clear - Cube. simpl in *. lia.
      + rewrite <- !Nat.pow_add_r. apply Nat.pow_le_mono_r; clear - HE HL HZ; nia.
  Qed.

  Lemma constant_le_power T : allowed T -> chained_constant z z z T <= z ^ (21 * E).
  Proof.
    intros (Leads & Stages & Sizes). assert (1 <= z) by lra. pose proof (INR_ge_1 L HL).
    eapply Rle_trans; [now apply (lemma_4_logarithm_holds d d n T L z z z z) |].
    rewrite Stages.
    replace (21 * E)%nat with (21 * L * (2 * K + 4) ^ 2)%nat by (unfold E; cbn [Nat.pow]; lia).
    rewrite pow_mult. apply pow_incr. unfold envelope_base. split; [nonnegative |].
    assert (from_one n <= z) by now apply from_one_le, le_INR.
    assert (6 <= z ^ 3) by (apply Rle_trans with (2 ^ 3); [| apply pow_incr]; lra).
    assert (INR L ^ 2 <= (z ^ L) ^ 2).
    { apply pow_incr. split; [lra |]. unfold z. rewrite <- pow_INR.
      apply le_INR, Nat.lt_le_incl, below_power. }
    apply Rle_trans
      with (z ^ 3 * z ^ 3 * z * (z ^ L) ^ 2 * z * z ^ 2 * z * z ^ 4 * (z ^ (2 * L) * z ^ (2 * L))).
    - do 5 (apply Rmult_le_compat_r; [nonnegative |]).
      repeat (apply Rmult_le_compat; [nonnegative | nonnegative | | lra]). easy.
    - apply Rle_trans with (z ^ (15 + L * 6)); [| apply Rle_pow; [easy | lia]].
      rewrite (Nat.mul_comm 2), pow_add, !pow_mult. right. ring.
  Qed.

  (** * The cover *)

  Variables (S : nat) (B : R).
  Hypothesis HB : 0 < B.
  Let G := (Z ^ (21 * E + 3))%nat.
  Let HG : (1 <= G)%nat.
  Proof. pose proof (below_power (21 * E + 3)). unfold G. lia. Qed.

  Let coded (f : cube d n -> R) code : Prop :=
    exists T, allowed T /\ bounded_by (weights T) z /\
      (forall x, f x = truncate B (run T (proj1_sig x) O O)) /\
      code = (architecture T, support z G 0 (weights T)).

  Lemma same_code_near f g code : coded f code -> coded g code -> forall x, Rabs (g x - f x) <= / z.
  Proof.
    intros (T & Allowed & Bounded & Hf & ->) (U & (LeadsU & _) & Bounded' & Hg & Code) [X Cube].
    (* One code means one architecture, and weights that are at most 2 z / G apart. *)
    symmetry in Code. apply pair_equal_spec in Code as [Same Support].
    destruct (same_lengths (proj1 Allowed) LeadsU Same) as (EB & FF & SA).
    apply same_support in Support; trivial; [| lra | unfold weights; rewrite !app_length; lia].
    apply Forall2_app_split in Support as [AlikeEB Support]; [| easy].
    apply Forall2_app_split in Support as [AlikeFF AlikeSA]; [| easy].
    assert (Gap : 2 * (z / INR G) = 2 / z * (/ z ^ (21 * E) * / z)).
    { unfold G. rewrite pow_INR, pow_add. fold z. field. split; [| apply pow_nonzero]; lra. }
    assert (0 < / z ^ (21 * E)) by (apply Rinv_0_lt_compat, pow_lt; lra).
    assert (0 < / z <= / 2) by (split; [apply Rinv_0_lt_compat | apply Rinv_le_contravar]; lra).
    assert (Hgap : 0 <= 2 * (z / INR G)) by (rewrite Gap; unfold Rdiv; nonnegative).
    (* Truncation increases no distance (Lemma 5), and Lemma 4 bounds the change of the output. *)
    rewrite Hf, Hg. cbn [proj1_sig].
    apply (Rle_trans _ _ _
        (lemma_5_distance_holds _ (fun X => run U X O O) (fun X => run T X O O) B X HB)).
    apply (Rle_trans _ _ _
        (entry_le_frobenius d n (difference (run U X) (run T X)) O O Hd (proj1 Hn))).
    eapply Rle_trans;
      [apply (lemma_4_constant_holds d d n T U z z z (2 * (z / INR G)) X
            (proj1 Allowed) LeadsU Same);
                       eassumption || lra |].
    (* Its constant is a power of z, and G was chosen to make up for that. *)
    eapply Rle_trans; [now apply Rmult_le_compat_r, constant_le_power |]. rewrite Gap.
    replace (_ * _) with (2 * / z * / z) by (field; split; [| apply pow_nonzero]; lra). nra.
  Qed.

  Lemma sparse_cover : exists centres, (length centres + 2 <= Z ^ (25 * E * (S + 1)))%nat /\
    covers centres (/ z) (sparse_class d n K B (INR L) z (INR S)).
  Proof.
    pose proof (at_most_pairs (at_most_below (Z ^ E)) (at_most_below G)) as Weight.
    unfold G in Weight at 1. rewrite <- Nat.pow_add_r in Weight.
    destruct (cover_by_codes (sparse_class d n K B (INR L) z (INR S)) coded _ _ (/ z)
                (at_most_pairs few_architectures (few_lists _ _ S Weight)))
      as (centres & Size & Cover).
    - intros f (T & Leads & Stages & Sizes & Bounded & Nonzero & Value).
      assert (Allowed : allowed T) by easy. eexists. split; [| exists T; auto].
      split; [now exists T | split]; cbn [snd].
      + apply INR_le. now rewrite support_length.
      + apply Forall_forall. intros p Range%support_range; [| easy].
        pose proof (few_places T Allowed). lia.
    - intros f code Hf. exists f. intros g. now apply same_code_near.
    - exists centres. split; [| easy]. rewrite <- Nat.pow_add_r in Size.
      set (e := (2 * E + _)%nat) in Size. pose proof (next_power e).
      pose proof (next_power (Datatypes.S e)).
      apply Nat.le_trans with (Z ^ Datatypes.S (Datatypes.S e))%nat; [lia |].
      assert (16 <= E)%nat as Large by (clear - HE HL; nia).
      apply Nat.pow_le_mono_r; [lia |]. unfold e. clear - Large. clearbody E. nia.
  Qed.
End Powers.

Theorem sparse_covering_holds : sparse_covering.
Proof.
  intros d n K L Z S B Hd Hn HL HZ HB.
  destruct (sparse_cover d n K L Z Hd Hn HL HZ S B HB) as (centres & Size%le_INR & Cover).
  exists centres. split; [easy |]. rewrite plus_INR, pow_INR in Size.
  pose proof (pos_INR (length centres)). change (INR 2) with 2 in Size.
  apply ln_monotone in Size; [| lra]. rewrite ln_pow in Size by (apply lt_0_INR; lia).
  apply (Rle_trans _ _ _ Size). rewrite !mult_INR, !plus_INR. simpl. right. ring.
Qed.
