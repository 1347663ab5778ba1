(** Proposition 1: a Transformer that evaluates Taylor polynomials, outside thin strips.

    The witness is the paper's construction, as repaired; proposition_1/ has its steps.
      Locator       Lemma 6 finds the corner G of the cell (step 1)
      Coefficients  Lemmas 14 and 15, which make up Lemma 7, look up G's coefficients (step 2)
      Narrow        Lemma 9 forms the monomials of X - G, and Lemma 10 the products (steps 3, 5)
      Evaluation    those make the last block
      Assembly      Lemma 3 runs Lemma 8 beside Lemma 14 (step 4); the sizes
      Accuracy      the error and the magnitude (steps 6, 7)
      Budget        K and the accuracy of the products, for a given eps
    Lemmas 8 and 14 are built once, for all monomials and coefficients, which is what meets the
    printed sizes. Sizes and logarithms are read as in Theorems.v.

    Stated in statements/minimax/Proposition1.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Theorems RealFacts Blocks DenseCount SizeFacts.
From Lemmaformer Require Import Narrow Evaluation Locator Coefficients Assembly Accuracy Budget.
From Lemmaformer Require Export Proposition1.
Import ListNotations.
Open Scope R_scope.

Set Bullet Behavior "Strict Subproofs".

(** * The printed sizes have room for the shared layout *)

Lemma shared_layout_fits d n s K delta b t U last w0 deep wide :
  (1 <= d)%nat -> (1 <= n)%nat -> (1 <= K)%nat ->
  trunk_sizes d n U b t -> maps (d * n + d * n + 5) d last ->
  INR (locator_width d n * K) <= w0 -> INR (depth last) <= deep -> INR (width last) <= wide ->
  proposition_1_sizes d n s w0 deep wide (approximator d n K delta U last).
Proof.
  intros Hd Hn HK HU Last First Deep Wide. unfold proposition_1_sizes.
  pose proof (choose_pos (s + d * n - 1) (d * n - 1) ltac:(lia)) as HN. set (N := choose _ _) in *.
  repeat split.
  - eapply approximator_block_sizes; eauto. nia.
  - erewrite approximator_attention_sizes by eassumption.
    constructor; [split; apply le_INR; cbn [fst snd]; nia|].
    apply Forall2_repeat. split; [apply le_INR; cbn [fst]; nia | simpl; lra].
  - erewrite approximator_dimensions by eassumption. replace (S (n - 1)) with n by lia.
    do 2 (constructor; [lia|]). apply Forall2_app; [apply Forall2_repeat; nia | repeat constructor].
Qed.

(** * The proof *)

Theorem proposition_1_holds : proposition_1.
Proof.
  intros d n s lambda M Hd Hn Hlambda HM D.
  (* The lookup of coefficients is built with a constant c1, and the last block with c2. Budget.v
     then has one c that is large enough for all seven bounds, whatever eps is. *)
  destruct (coefficients_exist d n (d * terms D s) M Hd Hn HM) as (c1 & Hc1 & Lookups).
  destruct (evaluation_exists D s d M HM) as (c2 & Hc2 & Evaluations).
  destruct (constant_exists d n s lambda M c1 c2) as (c & Hc & Large); trivial.
  exists c. split; [easy|]. intros eps Heps order logarithmic.
  destruct (Large eps Heps) as (First & Many & Heavy & Huge & Deep & Sharp & Fixed).
  fold D in Many, Heavy, Huge.
  (* The grid has K = Θ(eps^(-1/gamma)) cells an axis. *)
  edestruct (cells_for_large d n s lambda M) with (eps := eps) as [Two Fine]; trivial.
  set (K := cells_for d n s lambda M eps) in *. assert (HK : (1 <= K)%nat) by lia.
  rewrite pow_1 in First.
  pose proof (INR_ge_1 K HK) as K1.
  assert (INR K <= INR (locator_width d n) * INR K)
    by (rewrite <- mult_INR; apply le_INR; unfold locator_width; lia).
  exists K. split; [split; [exact Fine | unfold order; lra]|]. intros delta f Hdelta Hf.
  (* Tabulate the Taylor coefficients of f at the corners. The trunk U gives each corner an id,
     and [lookup] turns the id into its coefficients, with weights of at most c1 K^(6D + 2). *)
  destruct (taylor_table_exists d n s K lambda M f) as [table Table]; try easy.
  destruct (Lookups K table Two (taylor_table_le _ _ _ _ _ _ _ _ Table)) as (U & lookup & Lookup).
  fold D in Lookup. pose proof Lookup as [Trunk Maps Widths Light _ _].
  assert (Power : forall k, 1 <= c1 * INR K ^ k).
  { intros k. generalize (pow_R1_Rle _ k K1). clear - Hc1. nra. }
  (* The last block runs the lookup, and multiplies by the monomials to the accuracy eps/(2 c2). *)
  assert (Heta : 0 < accuracy_for c2 eps <= 1) by now apply accuracy_range.
  destruct (Evaluations _ _ _ _ Heta (Power _) Maps Widths Light) as [last Last].
  pose proof Last as [Fits Shallow Dense Bounded _].
  assert (Sparse :
    INR (dense (D + D + 5) (widths last) d) <= last_count d n c2 (INR K) (accuracy_for c2 eps)).
  { apply (Rle_trans _ _ _ Dense), Rmult_le_compat_l, Rplus_le_compat_r; [lra|].
    rewrite <- pow_INR, <- mult_INR. apply le_INR. lia. }
  (* Put the locator, the trunk and the last block together, and check each part of the claim. *)
  exists (approximator d n K delta U last). split; [eapply approximator_well_formed; eassumption|].
  destruct (bulk_spec (embedding_weights d n)) as [Few Small].
  pose proof (pos_INR (attention_count d n)).
  unfold order, logarithmic. split; [|split; [|repeat split]].
  - intros X p q HX Hp Hq. split.
    + (* The error on the cells: half of eps for Taylor's remainder, and half for the products. *)
      intros Cells.
      eapply Rle_trans; [eapply approximator_error; eassumption | now apply shares_add_up].
    + (* The magnitude, on the strips too. *)
      eapply Rle_trans; [eapply approximator_magnitude; eauto | exact Huge].
  - (* The sizes. The last block is no wider than it has weights. *)
    eapply shared_layout_fits; eauto; [now rewrite mult_INR | lra |].
    pose proof (le_INR _ _ (width_le_dense (D + D + 5) d last)).
    pose proof (pos_INR (between_count d n)).
    assert (0 <= INR (12 * (locator_width d n * locator_width d n)) * INR K ^ D)
      by (apply Rmult_le_pos; auto using pow_le, pos_INR).
    lra.
  - (* B_EB: the embedding is fixed. *)
    apply (bounded_by_weaken _ _ _ Small). lra.
  - (* B_FF: the staircase has the weight 1/delta, and all else is a multiple of the lookup's. *)
    pose proof (Power (6 * D + 2)%nat) as Hb. set (b := c1 * _) in *.
    assert (0 <= locator_gain d n * b /\ 0 <= c2 * b)
      by (generalize (locator_gain_large d n); clear - Hb Hc2; nra).
    eapply approximator_FF_le; eauto; [|apply (block_le_weaken _ _ _ Bounded)]; lra.
  - (* B_SA: the sharp heads have weights O(log K), and the head that sums has n. *)
    assert (0 <= c1 * (1 + ln (INR K))) by (generalize (ln_nonneg _ K1); clear - Hc1; nra).
    pose proof (pos_INR n). eapply approximator_SA_le; eauto; lra.
  - (* M_EB. *)
    change (weights_EB _) with (embedding_weights d n). lra.
  - (* M_FF: the first and the last block have O(K^D) weights, and those between O(1). *)
    eapply Rle_trans; [eapply le_INR, approximator_FF_count; eassumption|].
    pose proof (le_INR _ _ (length_le_dense _ _ _ Fits)). rewrite !plus_INR, mult_INR, pow_INR.
    fold D. lra.
  - (* M_SA. *)
    eapply Rle_trans; [eapply le_INR, approximator_SA_count; eassumption | lra].
Qed.
