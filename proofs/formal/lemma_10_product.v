(** Lemma 10: multiplying with ReLUs, by Yarotsky's sawtooth.

    With u = |x + y| / 2B and v = |x - y| / 2B, x y = B^2 (u^2 - v^2). To square u, start from the
    chord a = u and subtract ever finer teeth t. At the height h they keep a - u^2 = t (1 - t/h).

    Stated in statements/minimax/Lemma10.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model RealFacts Blocks Tables.
From Lemmaformer Require Export Sawtooth.
Import ListNotations.
Open Scope R_scope.

Lemma depth_of_printed_form B eps : 1 <= B -> 0 < eps <= 1 / 2 ->
  2 + Rmax 0 (Rlog 4 (B ^ 2 / eps)) <= (5 / 2 + Rlog 2 B) * Rlog 2 (1 / eps).
Proof.
  intros HB Heps. assert (1 / eps * eps = 1) by (field; lra).
  pose proof (le_Rlog 2 0 B ltac:(lra) ltac:(lra)) as Hbeta.
  pose proof (le_Rlog 2 1 (1 / eps) ltac:(lra) ltac:(nra)) as Hell. simpl in Hbeta, Hell.
  replace (Rlog 4 (B ^ 2 / eps)) with (Rlog 2 B + Rlog 2 (1 / eps) / 2).
  - rewrite Rmax_right by lra. nra.
  - replace (B ^ 2 / eps) with (B * B * (1 / eps)) by (field; lra). pose proof ln_lt_2.
    unfold Rlog. rewrite ln_4, (ln_mult (B * B)), (ln_mult B) by nra. field. lra.
Qed.

Theorem lemma_10_holds : lemma_10.
Proof.
  intros B eps HB Heps. destruct (least_folds_exist B eps Heps) as [m Hm]. exists m.
  destruct (folded_product_size m B) as (Hmaps & Hdepth & Hwidth).
  split; [easy|]. split; [|split; [|split]].
  - intros x y Hx Hy. eapply Rle_trans; [|apply Hm].
    apply (folded_product_error m B (vector [x; y])); trivial. lra.
  - apply least_folds_le in Hm; [|easy]. rewrite Hdepth, !S_INR.
    do 2 (split; [easy|]). split; [lra|]. intros Hsmall.
    pose proof (depth_of_printed_form B eps HB (conj Heps Hsmall)). lra.
  - now apply folded_product_le.
  - intros B' x y Hx Hy. eapply Rle_trans; [|apply Rmax_r].
    eapply Rle_trans; [apply (folded_product_magnitude m B B'); trivial; lra|].
    pose proof (Rabs_pos x). nra.
Qed.
