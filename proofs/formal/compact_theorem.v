(** One attention layer, with one head of equal scores, is enough.

    Theorems.v states this with a count of the nonzero weights. The witness, that of
    approximation/Witness.v, keeps the count with its zeros included. The compact network of the
    notebook is another one, and does not.

    Stated in statements/extensions/CompactVariants.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Theorems Sums RealFacts Orders Blocks.
From Lemmaformer Require Import SizeFacts LastBlock Witness WitnessSizes.
From Lemmaformer Require Export Counts.
Import ListNotations.
Open Scope R_scope.

Theorem constant_depth_approximation_holds : constant_depth_approximation.
Proof.
  intros d n s lambda M Hd Hn [Hlambda _] HM gamma.
  assert (Hgamma : 0 < gamma) by (pose proof (pos_INR s); unfold gamma; lra).
  (* The last block has the constant c0. With the fixed layers, each kind of weight has c1. *)
  destruct (last_block_exists d n s lambda M) as (c0 & Hc0 & Last); trivial. fold gamma in Last.
  destruct (large_exists _ (large_has_room d n 0 c0)) as (c1 & Hc1 & Room).
  apply large_exists, (large_using (large_absorbs 1 c1 c1 Rlt_0_1)),
    (large_using (large_above (2 + c0))), large_take.
  intros c _ Depth Absorb eps f Heps Hf.
  assert (Scale : forall a, 0 <= a ->
            let g := power (1 / eps) (a / gamma) in 0 <= c1 * g /\ c1 + c1 * g <= c * g).
  { intros a Ha g. pose proof (Rinv_0_lt_compat _ Hgamma). pose proof (inverse_above_1 eps Heps).
    assert (1 <= g) by (apply power_ge_1; [lra | unfold Rdiv; nra]). split; [nra | auto]. }
  (* The network has no idle stages. *)
  destruct (Last eps f Heps Hf) as (B & Finishes & Costs). exists (witness d n 0 B).
  destruct (witness_fixed_weights d n 0 c0 Hc0 c1 Room B) as (Embedding & Attending & Fixed).
  split; [apply witness_well_formed, Finishes|]. repeat split.
  - intros X HX p q. now apply witness_error.
  - now do 2 eexists.
  - (* The count: O(1) outside the blocks, and O(eps^(-D/gamma)) in them. *)
    assert (count (weights_FF (witness d n 0 B)) <= c1 * power (1 / eps) (INR (d * n) / gamma))
      by now apply (witness_count _ _ _ c0).
    destruct (Scale _ (pos_INR (d * n))). unfold weights. rewrite !count_app. lra.
  - (* The depth: 2 for the first block, and at most c0 for the last. *)
    change (total_depth _) with (2 + (depth B + 0))%nat. rewrite !plus_INR.
    destruct Costs as [Deep _]. change (INR 2) with 2. change (INR 0) with 0. lra.
  - (* The weights: O(1) outside the blocks, and O(eps^(-1/gamma)) in them. *)
    assert (bounded_by (weights_FF (witness d n 0 B)) (c1 * power (1 / eps) (1 / gamma)))
      by now apply (witness_steepness _ _ _ c0).
    destruct (Scale 1 Rle_0_1). unfold weights. rewrite !bounded_by_app.
    repeat split; (eapply bounded_by_weaken; [eassumption | lra]).
  - apply (witness_dimensions d n 0), Finishes.
Qed.

Theorem one_attention_layer_dense_holds : one_attention_layer_dense.
Proof.
  intros d n s lambda M Hd Hn Hlambda HM gamma.
  destruct (constant_depth_approximation_holds d n s lambda M) as (c & Hc & Constant); trivial.
  exists c. split; [easy|]. intros eps f Heps Hf. destruct (Constant eps f Heps Hf) as (T & Sizes).
  exists T. pose proof (ln_nonneg _ (Rlt_le _ _ (inverse_above_1 eps Heps))).
  assert (INR (total_depth T) <= c -> INR (total_depth T) <= c * (1 + ln (1 / eps))) by nra. tauto.
Qed.

Theorem one_attention_layer_proved : one_attention_layer.
Proof.
  intros d n s lambda M Hd Hn Hlambda HM gamma.
  destruct (one_attention_layer_dense_holds d n s lambda M) as (c & Hc & Dense); trivial.
  exists c. split; [easy|]. intros eps f Heps Hf.
  destruct (Dense eps f Heps Hf) as (T & Formed & Close & Head & Count & Deep & Steep & _).
  exists T. pose proof (Rle_trans _ _ _ (count_nonzero_le_count _) Count). tauto.
Qed.
