(** The measures of LipschitzMeasures.v are more than the lists of tokens: the uniform measure on
    [0, 1] is one of them, and no list has the same integrals. *)

From Coq Require Import Reals List Lra Psatz.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Lipschitz LipschitzMeasures Sums RealFacts Means Tame Integrals.
From Lemmaformer Require Import MeasureChecks.
Open Scope R_scope.

(** Moved into [0, 1], a Lipschitz function is continuous on the whole line. *)
Lemma lipschitz_integrable g : lipschitz_on 1 unit_segment g -> ex_RInt (fun t => g (point t)) 0 1.
Proof.
  intros [L slope]. set (clamp t := Rmax 0 (Rmin t 1)).
  assert (near : forall s t, 0 <= clamp s <= 1 /\ Rabs (clamp s - clamp t) <= Rabs (s - t)).
  { intros s t. unfold clamp, Rmax, Rmin. destruct (Rle_dec s 1), (Rle_dec t 1).
    all: repeat destruct Rle_dec; split_Rabs; lra. }
  apply (ex_RInt_ext (fun t => g (point (clamp t)))).
  - rewrite Rmin_left, Rmax_right by lra. intros t Ht. unfold clamp.
    rewrite Rmin_left, Rmax_right; lra || reflexivity.
  - apply (ex_RInt_continuous (fun t => g (point (clamp t)))). intros t _.
    apply (continuity_pt_filterlim (fun t => g (point (clamp t)))). intros e He.
    pose proof (Rabs_pos L). pose proof (Rle_abs L).
    exists (e / (Rabs L + 1)). split; [apply Rdiv_lt_0_compat; lra|]. intros s [_ close].
    apply (Rlt_div_r (Rabs (s - t))) in close; [|lra].
    eapply Rle_lt_trans; [apply slope; now apply (near _ 0)|]. rewrite euclid_line. unfold point.
    generalize (proj2 (near s t)) (Rabs_pos (clamp s - clamp t)). nra.
Qed.

Theorem uniform_is_a_context_holds : uniform_is_a_context.
Proof.
  split; [unfold uniform_context; rewrite RInt_const; cbv - [Rplus Rminus Rmult IZR]; ring|].
  intros g h Hg%lipschitz_integrable Hh%lipschitz_integrable. split.
  - intros a b. apply is_RInt_unique.
    exact (is_RInt_plus _ _ _ _ _ _ (is_RInt_scal _ _ _ a _ (RInt_correct _ _ _ Hg))
                                    (is_RInt_scal _ _ _ b _ (RInt_correct _ _ _ Hh))).
  - intros below. apply RInt_le; trivial; [lra|]. intros t Ht. apply below.
    unfold unit_segment, point. lra.
Qed.

(** A narrow peak at the first token has at least its mass, but hardly any area. *)
Theorem uniform_is_no_list_holds : uniform_is_no_list.
Proof.
  intros [|[w a] rest] [tokens total]; [simpl in total; lra|].
  destruct (tokens w a (in_eq _ _)) as [Hw _]. pose proof PI_RGT_0 as pi.
  set (k := PI / w). assert (Hk : 0 < k) by now apply Rdiv_lt_0_compat.
  set (peak t := / (1 + k * (t - a O) * (k * (t - a O)))).
  assert (floor : forall s, 1 <= 1 + s * s) by (intros; nra).
  exists (fun y => peak (y O)). split.
  - apply integrand_lipschitz, (tame_inverse _ _ _ 1); [lra | intros; apply floor |].
    assert (integrand 1 unit_segment (fun y : vec => y O)); [|tame_parts].
    apply potential_integrand, coordinate_potential; [|constructor].
    exists 1. intros x [? ?]. unfold square, dot. simpl. nra.
  - apply Rlt_not_eq, Rlt_le_trans with w.
    + replace (uniform_context _) with (atan (k * (1 - a O)) / k - atan (k * (0 - a O)) / k).
      * apply (Rmult_lt_reg_r k); [easy|]. replace (w * k) with PI by (unfold k; field; lra).
        generalize (atan_bound (k * (1 - a O))) (atan_bound (k * (0 - a O))).
        unfold Rdiv. rewrite Rmult_minus_distr_r, !Rmult_assoc, Rinv_l; lra.
      * symmetry. apply is_RInt_unique, (is_RInt_derive (fun t => atan (k * (t - a O)) / k) peak);
          intros t _; specialize (floor (k * (t - a O))).
        -- unfold peak. auto_derive; [easy | field; lra].
        -- apply (ex_derive_continuous peak). unfold peak. auto_derive. lra.
    + unfold mean. cbn [Sum_over fst snd]. replace (peak (a O)) with 1 by (unfold peak; field; lra).
      enough (Sum_over rest (fun _ => 0) <= Sum_over rest (fun p => fst p * peak (snd p O)))
        as others by (rewrite Sum_over_const in others; lra).
      apply Sum_over_le. intros [w' y] later. destruct (tokens w' y (in_cons _ _ _ later)).
      left. apply Rmult_lt_0_compat; [easy | apply inverse_in_unit, floor].
Qed.
