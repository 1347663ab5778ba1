(** Lemma 2 of the slides: attention is 1-Lipschitz in the query if 0 <= η <= 2/sup |A y|².

    That statement is [lipschitz_lemma_2] in Lipschitz.v. The other four here say what kind of
    layer it is, and what the lemma does not give. Contexts have finitely many tokens.

    Stated in statements/slides/SlidesLemma2.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Dot Means KeyVariance.
From Lemmaformer Require Export SlidesLemma2.
Import ListNotations.
Open Scope R_scope.

(** Keys of length at most √(2/η) are that close to the centre 0. *)
Theorem lipschitz_lemma_2_proved : lipschitz_lemma_2.
Proof.
  intros m Omega A eta mu [Heta short] Hmu x x'. apply (attention_never_stretches Omega); trivial.
  intros w. exists 0. intros y Hy%short. rewrite Rminus_0_r.
  pose proof (dot_square_le m w (times m A y)). pose proof (square_nonneg m w). nra.
Qed.

Theorem attention_step_is_sharp_holds : attention_step_is_sharp.
Proof. intros alpha eta long. apply two_tokens_stretch. lra. Qed.

Theorem attention_is_standard_holds : attention_is_standard.
Proof.
  intros m n A eta X i k Hi Hk. set (s l := dot m (column X k) (times m A (column X l))).
  assert (average : forall g, mean (empirical n X) g = / INR n * Sum n (fun l => g (column X l))).
  { intros g. unfold mean, empirical. now rewrite Sum_over_map, Sum_over_seq, <- Sum_scale. }
  assert (scores : forall l, product m (transpose (product m A X)) (product m eye X) l k = s l).
  { intros l. apply Sum_ext. intros p Hp. unfold product at 2. rewrite Sum_eye by easy.
    apply Rmult_comm. }
  unfold run_attention, attend, run_head. cbn [heads rows head_size Sum_over W_O W_V W_K W_Q].
  rewrite !average. unfold product at 1.
  rewrite (Sum_single m i) by (trivial; intros; unfold eye at 1; index_cases; ring).
  unfold eye at 1, product at 1. rewrite Nat.eqb_refl.
  rewrite (Sum_ext n _ (fun l =>
    exp (s l) * times m A (column X l) i * / Sum n (fun l => exp (s l)))).
  - rewrite Sum_scale_right. pose proof (Sum_exp_pos n s ltac:(lia)).
    pose proof (INR_ge_1 n ltac:(lia)).
    unfold s in *. change (column X k i) with (X i k). field. lra.
  - intros l _. unfold softmax.
    rewrite scores, (Sum_ext n _ (fun l => exp (s l))) by (intros; now rewrite scores).
    change (product m A X i l) with (times m A (column X l) i). unfold Rdiv. ring.
Qed.

(** At x = 0 the slope is (4 + 2 R²)/3. *)
Theorem standard_attention_is_unbounded_holds : standard_attention_is_unbounded.
Proof.
  intros L. exists L. apply (steep_somewhere (fun x => plainest_head x L) ((4 + 2 * L ^ 2) / 3)).
  - apply is_derive_Reals, is_derive_ext with (fun x => x +
      (x * exp (x * x) + L * exp (L * x) + - L * exp (- L * x)) / (exp (x * x) + exp (L * x)
        + exp (- L * x))).
    + intros x. cbv - [Rplus Rmult Ropp Rinv exp IZR]. repeat rewrite ?Rplus_0_l, ?Rmult_1_l. ring.
    + auto_derive; rewrite !Rmult_0_r, exp_0; [lra | field].
  - pose proof (pow2_ge_0 (L - 1)). split_Rabs; nra.
Qed.

(** A = 1/M and η = M² move the output by M. *)
Theorem context_is_unconstrained_holds : context_is_unconstrained.
Proof.
  split.
  - intros psi H. specialize (H (point 0) (point 1)). rewrite euclid_line in H.
    change (point ?a O) with a in H. unfold mean. simpl. split_Rabs; lra.
  - intros L. assert (exists M, 0 < M /\ L < M) as (M & ? & ?)
      by (exists (Rabs L + 1); split_Rabs; lra).
    exists (fun _ _ => / M), (M * M). repeat split; [nra | |].
    + intros y Hy. unfold square, dot, times. simpl.
      apply Rle_trans with (y O * y O); [right; field|]; nra.
    + intros x. rewrite euclid_line. eapply Rlt_le_trans; [|apply Rle_abs].
      apply Rlt_le_trans with M; [easy | right]. unfold attend, mean, times, point. simpl.
      field. repeat split; apply Rgt_not_eq; try apply exp_pos; easy.
Qed.
