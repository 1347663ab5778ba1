(** Bounded Lipschitz functions, and the operations that keep them so.

    The space is any set P, with a relation [near a b r] that says "a and b are within r". *)

From Coq Require Import Reals Lra Lia Psatz.
From Lemmaformer Require Import Model RealFacts.
Open Scope R_scope.

(** A bound that holds up to every positive multiple of L holds exactly. *)
Lemma in_the_limit L a b : (forall e, 0 < e -> a <= b + L * e) -> a <= b.
Proof.
  intros H. apply le_epsilon. intros e He. pose proof (Rabs_pos L). pose proof (Rle_abs L).
  assert (small : 0 < e / (Rabs L + 1)) by (apply Rdiv_lt_0_compat; lra).
  assert (e / (Rabs L + 1) * (Rabs L + 1) = e) by (field; lra). specialize (H _ small). nra.
Qed.

Lemma exp_difference s t L : s <= L -> t <= L -> Rabs (exp s - exp t) <= exp L * Rabs (s - t).
Proof.
  assert (one : forall a b, a <= L -> b <= a -> 0 <= exp a - exp b <= exp L * (a - b)).
  { intros a b top%exp_monotone order. pose proof (exp_monotone _ _ order).
    pose proof (exp_ineq1_le (b - a)). pose proof (exp_pos a).
    assert (exp b = exp a * exp (b - a)) by (rewrite <- exp_plus; f_equal; ring). nra. }
  intros Hs Ht. destruct (Rle_dec t s) as [order | order].
  - destruct (one s t Hs order). rewrite !Rabs_pos_eq; lra.
  - destruct (one t s Ht); [lra|]. rewrite !Rabs_left1; lra.
Qed.

Section Tame.
  Context {A : Type} (P : A -> Prop) (near : A -> A -> R -> Prop).

  (** One number bounds both the size of f and its slope. *)
  Definition tame (f : A -> R) : Prop :=
    exists L, 0 < L /\ (forall a, P a -> Rabs (f a) <= L) /\
      forall a b r, P a -> P b -> 0 <= r -> near a b r -> Rabs (f a - f b) <= L * r.

  Lemma tame_intro f B L : (forall a, P a -> Rabs (f a) <= B) ->
    (forall a b r, P a -> P b -> 0 <= r -> near a b r -> Rabs (f a - f b) <= L * r) -> tame f.
  Proof.
    intros size slope. pose proof (Rle_abs B). pose proof (Rle_abs L).
    pose proof (Rabs_pos B). pose proof (Rabs_pos L). exists (1 + Rabs B + Rabs L).
    split; [lra | split].
    - intros a Ha%size. lra.
    - intros a b r Ha Hb Hr close. apply Rle_trans with (L * r); [auto | nra].
  Qed.

  Lemma tame_const c : tame (fun _ => c).
  Proof. apply (tame_intro _ (Rabs c) 0); intros; split_Rabs; lra. Qed.

  (** An operation whose size and slope are at most K where its arguments lie. *)
  Lemma tame_combine (op : R -> R -> R) f g : tame f -> tame g ->
    (forall B, 0 < B -> exists K, 0 <= K /\ forall a b, P a -> P b ->
       Rabs (f a) <= B -> Rabs (g a) <= B -> Rabs (f b) <= B -> Rabs (g b) <= B ->
       Rabs (op (f a) (g a)) <= K /\
       Rabs (op (f a) (g a) - op (f b) (g b)) <= K * (Rabs (f a - f b) + Rabs (g a - g b))) ->
    tame (fun a => op (f a) (g a)).
  Proof.
    intros (L & HL & size & slope) (L' & HL' & size' & slope') H.
    destruct (H (L + L')) as (K & HK & bounds); [lra|].
    assert (small : forall a, P a -> Rabs (f a) <= L + L' /\ Rabs (g a) <= L + L').
    { intros a Ha. generalize (size a Ha) (size' a Ha). lra. }
    apply (tame_intro _ K (K * (L + L'))).
    - intros a Ha. destruct (small a Ha). now apply (bounds a a).
    - intros a b r Ha Hb Hr close. destruct (small a Ha), (small b Hb).
      eapply Rle_trans; [now apply bounds|]. rewrite Rmult_assoc. apply Rmult_le_compat_l; [easy|].
      generalize (slope a b r Ha Hb Hr close) (slope' a b r Ha Hb Hr close). lra.
  Qed.

  Lemma tame_plus f g : tame f -> tame g -> tame (fun a => f a + g a).
  Proof.
    intros Hf Hg. apply (tame_combine Rplus); trivial. intros B HB. exists (1 + 2 * B).
    split; [lra|]. intros a b _ _ fa ga _ _. split; [generalize (Rabs_plus_le _ _ _ _ fa ga); lra|].
    replace (_ - (_ + _)) with (f a - f b + (g a - g b)) by ring.
    generalize (Rabs_triang (f a - f b) (g a - g b)) (Rabs_pos (f a - f b + (g a - g b))). nra.
  Qed.

  Lemma tame_mult f g : tame f -> tame g -> tame (fun a => f a * g a).
  Proof.
    intros Hf Hg. apply (tame_combine Rmult); trivial. intros B HB. exists (B + B * B).
    split; [nra|]. intros a b _ _ fa ga fb _.
    split; [generalize (Rabs_mult_le _ _ _ _ fa ga); lra|].
    replace (_ - _ * _) with (g a * (f a - f b) + f b * (g a - g b)) by ring.
    eapply Rle_trans; [apply Rabs_plus_le; apply Rabs_mult_le; eauto using Rle_refl|].
    generalize (Rabs_pos (f a - f b)) (Rabs_pos (g a - g b)) (Rle_0_sqr B). unfold Rsqr. nra.
  Qed.

  Lemma tame_ext f g : (forall a, f a = g a) -> tame f -> tame g.
  Proof.
    intros E (L & HL & size & slope). exists L. repeat split; intros; rewrite <- ?E; auto.
  Qed.

  Lemma tame_minus f g : tame f -> tame g -> tame (fun a => f a - g a).
  Proof.
    intros Hf Hg. apply (tame_ext (fun a => f a + -1 * g a)); [intros; ring|].
    apply tame_plus, tame_mult; auto using tame_const.
  Qed.

  Lemma tame_Sum n (f : A -> nat -> R) :
    (forall i, (i < n)%nat -> tame (fun a => f a i)) -> tame (fun a => Sum n (f a)).
  Proof. induction n; intros H; simpl; [apply tame_const | apply tame_plus; auto]. Qed.

  Lemma tame_max f c : tame f -> tame (fun a => Rmax (f a) c).
  Proof.
    intros (L & _ & size & slope). apply (tame_intro _ (L + Rabs c) L).
    - intros a Ha%size. unfold Rmax. destruct Rle_dec; split_Rabs; lra.
    - intros a b r Ha Hb Hr close. generalize (slope a b r Ha Hb Hr close).
      unfold Rmax. repeat destruct Rle_dec; split_Rabs; lra.
  Qed.

  Lemma tame_min f c : tame f -> tame (fun a => Rmin (f a) c).
  Proof.
    intros Hf. apply (tame_ext (fun a => f a + c - Rmax (f a) c)).
    - intros a. unfold Rmax, Rmin. destruct Rle_dec; ring.
    - apply tame_minus; [apply tame_plus | apply tame_max]; auto using tame_const.
  Qed.

  Lemma tame_exp f : tame f -> tame (fun a => exp (f a)).
  Proof.
    intros (L & _ & size & slope). pose proof (exp_pos L).
    assert (top : forall a, P a -> f a <= L) by (intros a Ha%size%Rabs_le_iff; apply Ha).
    apply (tame_intro _ (exp L) (exp L * L)).
    - intros a Ha. rewrite Rabs_pos_eq by (left; apply exp_pos). auto using exp_monotone.
    - intros a b r Ha Hb Hr close. eapply Rle_trans; [apply exp_difference; auto|].
      rewrite Rmult_assoc. apply Rmult_le_compat_l; [lra | auto].
  Qed.

  Lemma tame_inverse f c : 0 < c -> (forall a, P a -> c <= f a) -> tame f -> tame (fun a => / f a).
  Proof.
    intros Hc floor (L & _ & _ & slope).
    assert (size : forall a, P a -> Rabs (/ f a) <= / c).
    { intros a Ha%floor. rewrite Rabs_pos_eq; [|left; apply Rinv_0_lt_compat; lra].
      now apply Rinv_le_contravar. }
    apply (tame_intro _ (/ c) (/ c * / c * L)); [easy|]. intros a b r Ha Hb Hr close.
    rewrite Rabs_minus_sym, (Rmult_assoc _ L). generalize (floor a Ha) (floor b Hb). intros.
    replace (/ f b - / f a) with (/ f a * / f b * (f a - f b)) by (field; lra).
    auto using Rabs_mult_le.
  Qed.
End Tame.

(** Takes a formula apart, down to the pieces that are tame for another reason. *)
Ltac tame_parts :=
  repeat first
    [ assumption | apply tame_const | simple apply tame_minus | simple apply tame_plus
    | simple apply tame_mult | simple apply tame_exp | simple apply tame_max
    | simple apply tame_min | simple apply tame_Sum; intros ].
