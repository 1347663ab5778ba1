(** Lemma 26: the mean-value theorem for vector-valued functions, one direction at a time.

    It is the theorem in one variable, applied to t |-> a^T f(x + t (y - x)).

    Stated in statements/minimax/Lemma26.v. *)

From Coq Require Import Reals Lra Psatz FunctionalExtensionality.
From Lemmaformer Require Import Model Sums Norms.
From Lemmaformer Require Export Lemma26.
Open Scope R_scope.

(** A remainder that is small against |h| makes [l] the derivative. *)
Lemma derivative_from_remainder g t l C : 0 <= C ->
  (forall e, 0 < e -> exists r, 0 < r /\ forall h, Rabs h < r ->
     Rabs (g (t + h) - g t - h * l) <= e * C * Rabs h) ->
  derivable_pt_lim g t l.
Proof.
  intros HC H e He. assert (Small : 0 < e / (C + 1)) by (apply Rdiv_lt_0_compat; lra).
  destruct (H _ Small) as (r & Hr & Remainder). exists (mkposreal r Hr). intros h Hh Near.
  apply (Rmult_lt_reg_r (Rabs h)); [now apply Rabs_pos_lt |]. rewrite <- Rabs_mult.
  replace (_ * h) with (g (t + h) - g t - h * l) by (field; easy).
  apply (Rle_lt_trans _ _ _ (Remainder h Near)), Rmult_lt_compat_r; [now apply Rabs_pos_lt |].
  assert (e / (C + 1) * (C + 1) = e) by (field; lra). lra.
Qed.

Lemma component_derivative u v f J x y a t : has_jacobian u v f (on_segment x y t) J ->
  derivable_pt_lim (fun t => Sum v (fun i => a i * f (on_segment x y t) i)) t
                   (Sum v (fun i => a i * times u J (fun k => y k - x k) i)).
Proof.
  intros Jacobian. set (w k := y k - x k).
  pose proof (norm2_nonneg v a) as Ha. pose proof (norm2_nonneg u w) as Hw.
  apply (derivative_from_remainder _ _ _ (norm2 v a * norm2 u w)); [nra |]. intros e He.
  destruct (Jacobian e He) as (r & Hr & Remainder).
  exists (r / (norm2 u w + 1)). split; [apply Rdiv_lt_0_compat; lra |]. intros h Hh.
  specialize (Remainder (fun k => h * w k)). rewrite norm2_scale in Remainder.
  replace (fun k => on_segment x y t k + h * w k) with (on_segment x y (t + h)) in Remainder
    by (extensionality k; unfold on_segment, w; ring).
  assert (r / (norm2 u w + 1) * (norm2 u w + 1) = r) by (field; lra). pose proof (Rabs_pos h).
  specialize (Remainder ltac:(nra)). apply (Rmult_le_compat_l _ _ _ Ha) in Remainder.
  apply (Rle_trans _ _ _ (cauchy_schwarz _ _ _)) in Remainder.
  rewrite <- Sum_scale, <- !Sum_minus. erewrite Sum_ext.
  - eapply Rle_trans; [exact Remainder | lra].
  - intros i _. unfold times.
    rewrite (Sum_ext u (fun k => J i k * (h * w k)) (fun k => h * (J i k * w k))), Sum_scale
      by (intros; ring). ring.
Qed.

Theorem lemma_26_holds : lemma_26.
Proof.
  intros u v f f' x y a Jacobian.
  destruct (MVT_cor2 _ _ 0 1 Rlt_0_1
              (fun t Ht => component_derivative u v f _ x y a t (Jacobian t Ht)))
    as (t & Mean & Ht).
  exists t. split; [lra |]. rewrite Rminus_0_r, Rmult_1_r in Mean. rewrite <- Mean, <- Sum_minus.
  replace (on_segment x y 1) with y by (extensionality k; unfold on_segment; ring).
  replace (on_segment x y 0) with x by (extensionality k; unfold on_segment; ring).
  apply Sum_ext. intros. ring.
Qed.
