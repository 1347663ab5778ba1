(** The uniform law, on [0,1] and on the cube, is an upper expectation. *)

From Coq Require Import Reals List Lra Lia Classical FunctionalExtensionality.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Theorems Law Measure RealFacts Expectations OuterMean.
Open Scope R_scope.

(** * On the interval *)

Definition unit_box (x : R) : R := indicator (0 <= x <= 1).

Lemma unit_box_positive x : 0 < unit_box x <-> 0 <= x <= 1.
Proof.
  unfold unit_box. destruct (classic (0 <= x <= 1)) as [H | H];
    [rewrite (indicator_true _ H) | rewrite (indicator_false _ H)]; split; tauto || lra.
Qed.

Lemma unit_box_integral g r : everywhere_continuous g -> 1 <= r ->
  is_RInt (fun x => g x * unit_box x) (- r) r (RInt g 0 1).
Proof.
  intros Continuous Hr. set (h x := g x * unit_box x).
  assert (Outside : forall a b, a <= b -> b <= 0 \/ 1 <= a -> is_RInt h a b 0).
  { intros a b Hab H. pose proof (is_RInt_const a b 0) as K.
    change (scal (b - a) 0) with ((b - a) * 0) in K. rewrite Rmult_0_r in K.
    eapply is_RInt_ext; [| exact K]. intros x. rewrite Rmin_left, Rmax_right by lra. intros Hx.
    unfold h, unit_box. rewrite indicator_false by lra. simpl. ring. }
  replace (RInt g 0 1) with (plus (plus 0 (RInt g 0 1)) 0) by (unfold plus; simpl; ring).
  apply (is_RInt_Chasles h _ 1); [apply (is_RInt_Chasles h _ 0) |]; [apply Outside; lra | |].
  - apply (is_RInt_ext g); [| apply (RInt_correct g), (ex_RInt_continuous g); auto].
    intros x. rewrite Rmin_left, Rmax_right by lra. intros Hx.
    unfold h, unit_box. rewrite indicator_true by lra. symmetry. apply Rmult_1_r.
  - apply Outside; lra.
Qed.

Lemma RInt_unit_const (c : R) : RInt (fun _ => c) 0 1 = c :> R.
Proof. rewrite RInt_const. change ((1 - 0) * c = c). ring. Qed.

Lemma unit_box_mean g v : everywhere_continuous g ->
  mean_at_most unit_box g v <-> RInt g 0 1 <= v.
Proof.
  intros Continuous.
  assert (Same : forall r, 1 <= r ->
    RInt (fun x => g x * unit_box x) (- r) r <= v * RInt unit_box (- r) r <-> RInt g 0 1 <= v).
  { intros r Hr. rewrite (is_RInt_unique _ _ _ _ (unit_box_integral g r Continuous Hr)).
    rewrite (RInt_ext unit_box (fun x => 1 * unit_box x)) by (intros; symmetry; apply Rmult_1_l).
    rewrite (is_RInt_unique _ _ _ _ (unit_box_integral _ r (const_continuous 1) Hr)).
    now rewrite RInt_unit_const, Rmult_1_r. }
  split.
  - intros [r0 K]. apply (Same (Rmax r0 1) (Rmax_r _ _)), K, Rmax_l.
  - intros H. exists 1. intros r Hr. now apply Same.
Qed.

Lemma unit_box_density : density unit_box.
Proof.
  split; [intros g r C Hr; eexists; now apply unit_box_integral |].
  intros f c v H (g & floor & Continuous & Rising & Passes & Mean). apply le_epsilon. intros e He.
  destruct (dini g 0 1 (c - e)) as [k Hk]; [lra | exact Continuous | apply Rising | |].
  { intros x Hx%unit_box_positive. destruct (Passes x Hx) as [k Hk].
    exists k. specialize (H x Hx). lra. }
  pose proof (proj1 (unit_box_mean (g k) v (Continuous k)) (Mean k)).
  enough (c - e <= RInt (g k) 0 1) by lra. rewrite <- (RInt_unit_const (c - e)) at 1.
  apply RInt_le; [lra | apply ex_RInt_const | apply (ex_RInt_continuous (g k)); auto |].
  intros x Hx. left. apply Hk. lra.
Qed.

(** Its [upper] is [uniform_mean], by computation. *)
Definition uniform : expectation R := daniell unit_box_density.

Lemma uniform_mono f g : Law.bounded f -> Law.bounded g ->
  (forall x, 0 <= x <= 1 -> f x <= g x) -> uniform_mean f <= uniform_mean g.
Proof.
  intros Bf Bg H. apply (outer_mono unit_box_density); auto. intros x Hx.
  now apply H, unit_box_positive.
Qed.

(** On a function that is continuous on [0,1], it is Riemann's integral. *)
Theorem uniform_is_the_integral f g : Law.bounded f -> Law.bounded g -> everywhere_continuous g ->
  (forall x, 0 <= x <= 1 -> f x = g x) -> uniform_mean f = RInt g 0 1.
Proof.
  intros Bf Bg Continuous Same.
  replace (uniform_mean f) with (upper uniform g)
    by (apply Rle_antisym; apply uniform_mono; auto; intros; rewrite Same; auto; lra).
  apply Rle_antisym.
  - apply (outer_le_mean unit_box_density g g); auto using Rle_refl.
    apply unit_box_mean; auto using Rle_refl.
  - eapply Rle_trans; [| now apply lower_le_upper]. apply lower_ge_mean; auto.
    apply unit_box_mean; auto with continuity.
    right. apply (RInt_opp g), (ex_RInt_continuous g). auto.
Qed.

(** * On the cube *)

Lemma cube_mean_abs l : forall h M X, (forall Y, Rabs (h Y) <= M) -> Rabs (cube_mean l h X) <= M.
Proof. induction l; simpl; intros; auto. apply (upper_abs uniform). auto. Qed.

Lemma bounded_cube_mean l h (F : R -> mat) :
  Law.bounded h -> Law.bounded (fun x => cube_mean l h (F x)).
Proof. intros [M H]. exists M. intros. now apply cube_mean_abs. Qed.

#[export] Hint Resolve bounded_cube_mean : bounded.

(** The listed entries are uniform and independent. The others are those of X. *)
Definition uniform_entries (l : list (nat * nat)) (X : mat) : expectation mat.
Proof.
  refine {| upper h := cube_mean l h X |}; revert X; induction l as [| p l IH]; simpl;
    intros; auto using Rle_refl.
  - rewrite <- (upper_const _ uniform c) at 1. apply (f_equal uniform_mean). extensionality x. auto.
  - apply (upper_mono _ uniform); auto with bounded.
  - apply (upper_le_add uniform); auto with bounded.
  - etransitivity; [| apply (upper_scale _ uniform); auto with bounded].
    apply (f_equal uniform_mean). extensionality x. auto.
Defined.

Lemma set_entry_in_cube d n X p x : in_cube d n X -> 0 <= x <= 1 -> in_cube d n (set_entry X p x).
Proof. intros HX Hx i j Hi Hj. unfold set_entry. destruct andb; auto. Qed.

(** Only the values on the cube matter. *)
Lemma cube_mean_mono d n l h h' : Law.bounded h -> Law.bounded h' ->
  (forall Y, in_cube d n Y -> h Y <= h' Y) ->
  forall X, in_cube d n X -> cube_mean l h X <= cube_mean l h' X.
Proof.
  intros B B' H. induction l; simpl; intros X HX; auto.
  apply uniform_mono; auto using set_entry_in_cube with bounded.
Qed.
