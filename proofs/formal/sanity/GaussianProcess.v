(** The hypotheses of Lemmas 22 and 23 for finitely many indices can be met, by linear forms of
    independent normals: [gaussian_processes_exist]. *)

From Coq Require Import Reals List Lra Lia Psatz FunctionalExtensionality.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Law Lipschitz Processes Lemma22 Lemma23 MeasureChecks.
From Lemmaformer Require Import Sums RealFacts Dot Expectations Gaussian Suprema Normals.
Open Scope R_scope.

(** E exp(b + <a, g>) <= exp(b + |a|²/2), one normal at a time. *)
Lemma form_moment a m : forall h b, Law.bounded h -> (forall g, h g <= exp (b + dot m a g)) ->
  upper (normals m) h <= exp (b + square m a / 2).
Proof.
  induction m as [|m IH]; intros h b Bh below.
  - eapply Rle_trans; [apply below | apply exp_monotone; cbn; lra].
  - set (f z := upper (normals m) (fun g => h (with_entry m z g))).
    apply Rle_trans with (upper (noise (gaussian_law normal 1) 0) f).
    { right. rewrite normals_next. apply (f_equal (upper normal)). extensionality z.
      now rewrite Rmult_1_l. }
    eapply Rle_trans; [apply (noise_moment _ 0 f (b + square m a / 2) (a m))|].
    + now apply normals_bounded.
    + intros z. eapply Rle_trans; [apply (IH _ (b + a m * z)) | apply exp_monotone; lra].
      * now apply bounded_comp.
      * intros g. eapply Rle_trans; [apply below | apply exp_monotone].
        change (dot (S m) a ?x) with (dot m a x + a m * x m). unfold with_entry at 2.
        rewrite Nat.eqb_refl, (dot_ext m a _ a g); [lra | easy |]. intros i Hi.
        unfold with_entry. destruct (Nat.eqb_spec i m); [lia | easy].
    + apply exp_monotone. unfold square, dot. cbn [Sum]. lra.
Qed.

Lemma scaled_form_moment m a t :
  expects_at_most (normals m) (fun g => exp (t * dot m a g)) (exp (t ^ 2 * square m a / 2)).
Proof.
  intros cap _. eapply Rle_trans; [apply (form_moment (fun i => t * a i) m _ 0)|].
  - apply bounded_under_cap. left. apply exp_pos.
  - intros g. rewrite dot_scale_left, Rplus_0_l. apply Rmin_r.
  - apply exp_monotone. rewrite square_scale. lra.
Qed.

(** |z| <= e^z + e^-z. *)
Lemma largest_form_integrable m forms : exists v,
  expects_at_most (normals m) (fun g => largest_size (fun a => dot m a g) forms) v.
Proof.
  induction forms as [|a forms [v rest]].
  - exists 0. intros cap _. unfold capped_mean. cbn [largest_size fold_right Rbar_min real].
    rewrite upper_const. apply Rmin_r.
  - eexists. eapply (expects_sum _ _ (fun g => Rabs (dot m a g))); [| |exact rest].
    + intros g. pose proof (largest_nonneg (fun a => dot m a g) forms) as nonneg.
      pose proof (Rabs_pos (dot m a g)). simpl. unfold Rmax. destruct Rle_dec; lra.
    + eapply expects_sum; [|apply (scaled_form_moment m a 1) | apply (scaled_form_moment m a (-1))].
      intros g. cbv beta. generalize (dot m a g). intros z.
      generalize (exp_ineq1_le (1 * z)) (exp_ineq1_le (-1 * z)) (exp_pos (1 * z)) (exp_pos
        (-1 * z)).
      split_Rabs; lra.
Qed.

Theorem gaussian_processes_exist_holds : gaussian_processes_exist.
Proof.
  intros m. exists (normals m). split; [easy | split].
  - intros forms. destruct (largest_form_integrable m forms) as [v bound].
    set (Y := fun g => Finite _) in *.
    destruct (completeness (fun y => exists cap, 0 <= cap /\ y = capped_mean (normals m) Y cap))
      as (mean & top & least).
    + exists v. intros y (cap & Hcap & ->). auto.
    + eexists. exists 0. split; [lra | reflexivity].
    + exists mean. split; [intros cap Hcap; apply top; eauto|].
      intros v' bound'. apply least. intros y (cap & Hcap & ->). auto.
  - intros s t lambda. rewrite euclid_comm. unfold euclid. rewrite pow2_sqrt by apply square_nonneg.
    replace (fun w => Finite _)
      with (fun g => Finite (exp (lambda * dot m (fun i => t i - s i) g))).
    + apply scaled_form_moment.
    + extensionality g. now rewrite dot_minus_left.
Qed.
