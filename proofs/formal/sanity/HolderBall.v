(** The Hölder ball is neither empty nor everything: for every shape and every s it holds a sine,
    and for s >= 1 it holds no function with a corner.

    Stated in statements/extensions/SanityChecks.v. *)

From Coq Require Import Reals Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts.
From Lemmaformer Require Export SanityChecks.
Open Scope R_scope.

(** * The sine *)

Section Sine.
  Variables d n : nat.
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n)%nat).

  Lemma first_entry_le_distance X Y : Rabs (X O O - Y O O) <= distance d n X Y.
  Proof.
    rewrite <- sqrt_Rsqr_abs, Rsqr_pow2. apply sqrt_le_1_alt.
    eapply Rle_trans; [|apply (term_le_Sum d O); auto using Sum_nonneg, pow2_ge_0].
    apply (term_le_Sum n O (fun j => (X O j - Y O j) ^ 2)); auto using pow2_ge_0.
  Qed.

  (** A function of the first entry alone has its derivative there, and 0 elsewhere. *)
  Lemma first_entry_gradient g g' : (forall x, derivable_pt_lim g x (g' x)) ->
    has_gradient d n (fun X => g (X O O))
      (fun i j => match i, j with O, O => fun X => g' (X O O) | _, _ => fun _ => 0 end).
  Proof.
    intros Derivative X _ e He. destruct (Derivative (X O O) e He) as [r Near].
    exists r. split; [apply r|]. intros Y _ HY. pose proof (first_entry_le_distance Y X).
    rewrite (Sum_single d O), (Sum_single n O); trivial.
    2: { intros [|j] _ Hj; [easy | ring]. }
    2: { intros [|i] _ Hi; [easy|]. apply Sum_zero. intros. ring. }
    set (h := Y O O - X O O) in *. replace (Y O O) with (X O O + h) by (unfold h; ring).
    destruct (Req_dec h 0) as [E|Hh].
    - rewrite E, Rplus_0_r in *. rewrite Rabs_R0 in *. apply Rabs_le. nra.
    - specialize (Near h Hh ltac:(lra)).
      replace (_ - _) with (((g (X O O + h) - g (X O O)) / h - g' (X O O)) * h) by now field.
      apply Rabs_mult_le; lra.
  Qed.

  Lemma zero_in_ball s : holder d n s 1 1 (fun _ => 0).
  Proof.
    induction s as [|s IH]; (split; [intros; apply Rabs_le; lra|]).
    - intros X Y _ _. pose proof (power_nonneg (distance d n X Y) 1). apply Rabs_le. lra.
    - eexists. split; [apply (first_entry_gradient (fun _ => 0) (fun _ => 0))|].
      + apply derivable_pt_lim_const.
      + now intros [|i] [|j].
  Qed.

  (** The sine and the cosine, with either sign. They are each other's derivatives. *)
  Inductive wave : (R -> R) -> Prop :=
  | wave_sin : wave sin | wave_cos : wave cos | wave_opp g : wave g -> wave (fun x => - g x).

  Lemma wave_bounded g x : wave g -> Rabs (g x) <= 1.
  Proof.
    induction 1; [apply Rabs_le, SIN_bound | apply Rabs_le, COS_bound | now rewrite Rabs_Ropp].
  Qed.

  Lemma wave_derivative g : wave g -> exists g', wave g' /\ forall x, derivable_pt_lim g x (g' x).
  Proof.
    induction 1 as [| |g _ (g' & Wave & Derivative)].
    - exists cos. split; [constructor | apply derivable_pt_lim_sin].
    - exists (fun x => - sin x). split; [repeat constructor | apply derivable_pt_lim_cos].
    - exists (fun x => - g' x). split; [now constructor|]. intros. now apply derivable_pt_lim_opp.
  Qed.

  Lemma wave_in_ball s g : wave g -> holder d n s 1 1 (fun X => g (X O O)).
  Proof.
    revert g. induction s as [|s IH]; intros g Wave; (split; [auto using wave_bounded|]).
    all: destruct (wave_derivative g Wave) as (g' & Wave' & Derivative).
    - intros X Y _ _. rewrite power_one by apply sqrt_pos.
      destruct (MVT_abs g g' (Y O O) (X O O) (fun x _ => Derivative x)) as (x & -> & _).
      apply Rmult_le_compat; auto using Rabs_pos, wave_bounded, first_entry_le_distance.
    - eexists. split; [apply first_entry_gradient, Derivative|].
      intros [|i] [|j] _ _; auto using zero_in_ball.
  Qed.
End Sine.

Theorem sine_in_ball_holds : sine_in_ball.
Proof. intros d n s Hd Hn p q _ _. now apply (wave_in_ball d n Hd Hn s sin), wave_sin. Qed.

(** * The corner: no slope fits on both sides of it *)

Lemma distance_on_line x y : distance 1 1 (fun _ _ => x) (fun _ _ => y) = Rabs (x - y).
Proof. rewrite <- sqrt_Rsqr_abs. unfold distance, Rsqr. simpl. f_equal. ring. Qed.

Theorem corner_not_in_ball_holds : corner_not_in_ball.
Proof.
  intros s lambda M (_ & g' & Gradient & _).
  destruct (Gradient (fun _ _ => / 2)) with (e := / 2) as (r & Hr & Near);
    [intros i j; lra | lra |].
  set (slope := g' O O (fun _ _ => / 2)).
  assert (Side : forall h,
    Rabs h < r -> Rabs h <= / 2 -> Rabs (Rabs h - slope * h) <= / 2 * Rabs h).
  { intros h Small Half%Rabs_le_iff. specialize (Near (fun _ _ => / 2 + h) ltac:(intros i j; lra)).
    rewrite distance_on_line in Near. simpl in Near. fold slope in Near.
    replace (/ 2 + h - / 2) with h in Near by ring. replace (/ 2 - / 2) with 0 in Near by ring.
    rewrite Rabs_R0, !Rplus_0_l, Rminus_0_r in Near. auto. }
  assert (exists h, 0 < h < r /\ h <= / 2) as (h & Hh).
  { exists (Rmin (r / 2) (/ 2)). unfold Rmin. destruct Rle_dec; lra. }
  pose proof (Side h) as Right. pose proof (Side (- h)) as Left.
  rewrite Rabs_Ropp, (Rabs_pos_eq h), Rabs_le_iff in * by lra. lra.
Qed.
