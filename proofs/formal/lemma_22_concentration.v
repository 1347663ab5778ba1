(** Lemma 22: the supremum of a Gaussian process stays near its mean, [lemma_22_finite] and
    [lemma_22].

    A maximum of sizes of linear forms is a σ-Lipschitz function of the normals. Cap it, apply
    Gaussian concentration, and let the cap and the number of forms grow. *)

From Coq Require Import Reals List Lra Lia Psatz Classical FunctionalExtensionality.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Law Lipschitz Processes Lemma22.
From Lemmaformer Require Import Sums RealFacts Dot Tame Expectations Suprema Normals.
Open Scope R_scope.

Definition gaussian_tail (sigma u : R) : R := exp (- (u ^ 2 / (2 * sigma ^ 2))).

Lemma tail_continuous sigma u p : 0 < sigma -> 0 < u ->
  (forall u', 0 < u' < u -> p <= gaussian_tail sigma u') -> p <= gaussian_tail sigma u.
Proof.
  intros Hs Hu H. set (k := / (2 * sigma ^ 2)).
  assert (Hk : 0 < k) by (apply Rinv_0_lt_compat; nra).
  apply (in_the_limit (2 * u * k)). intros e He.
  assert (exists u', 0 < u' < u /\ u - u' <= e) as (u' & range & close).
  { exists (Rmax (u / 2) (u - e)). unfold Rmax. destruct Rle_dec; lra. }
  specialize (H u' range). assert (0 <= u ^ 2 - u' ^ 2 <= 2 * u * e) by nra.
  pose proof (exp_difference (- (u' ^ 2 * k)) (- (u ^ 2 * k)) 0 ltac:(nra) ltac:(nra)) as near.
  rewrite exp_0, (Rabs_pos_eq (- _ - _)) in near by nra. apply Rabs_le_iff in near.
  unfold gaussian_tail, Rdiv in *. fold k in H |- *. nra.
Qed.

(** Forms of at most n normals, none longer than σ, have a σ-Lipschitz maximum. *)
Lemma largest_form_lipschitz {T : Type} (m : T -> nat) (a : T -> vec) l n sigma : 0 < sigma ->
  (forall t, In t l -> (m t <= n)%nat /\ square (m t) (a t) <= sigma ^ 2) ->
  let F x := largest_size (fun t => dot (m t) (a t) x) l in
  forall x y, F x <= F y + sigma * euclid n x y.
Proof.
  intros Hs forms F x y. assert (0 <= F y) by apply largest_nonneg.
  assert (0 <= euclid n x y) by apply sqrt_pos. apply largest_le; [nra|]. intros t Ht.
  pose proof (largest_above (fun t => dot (m t) (a t) y) l t Ht : _ <= F y) as other.
  enough (Rabs (dot (m t) (a t) x - dot (m t) (a t) y) <= sigma * euclid n x y)
    by (cbv beta in other; split_Rabs; lra).
  destruct (forms t Ht) as [few short]. rewrite <- dot_minus_right.
  eapply Rle_trans; [apply dot_le|]. apply Rmult_le_compat; try apply magnitude_nonneg.
  - apply magnitude_le; lra.
  - apply sqrt_le_1_alt. unfold square, dot. clear - few. induction few as [|k _ IH]; simpl; [lra|].
    pose proof (pow2_ge_0 (x k - y k)). lra.
Qed.

Section Capping.
  Context {S : Type} (E : expectation S) (g : S -> vec) (n : nat) (F : vec -> R) (sigma : R).
  Hypotheses (law : independent_normals E g n) (Hs : 0 < sigma) (nonneg : forall x, 0 <= F x).
  Hypothesis slope : forall x y, F x <= F y + sigma * euclid n x y.

  Lemma capped_slope cap x y : Rabs (Rmin cap (F x) - Rmin cap (F y)) <= sigma * euclid n x y.
  Proof.
    generalize (slope x y) (slope y x). rewrite (euclid_comm n y), Rabs_le_iff.
    unfold Rmin. repeat destruct Rle_dec; lra.
  Qed.

  Lemma capped_mean_normals cap :
    capped_mean E (fun w => F (g w)) cap = upper (normals n) (fun x => Rmin cap (F x)).
  Proof. exact (law _ sigma (bounded_under_cap F cap nonneg) (capped_slope cap)). Qed.

  Lemma tail_above mean u : 0 < u -> expects_at_most E (fun w => F (g w)) mean ->
    chance_of E (fun w => mean + u <= F (g w)) <= gaussian_tail sigma u.
  Proof.
    intros Hu small. set (cap := Rmax 0 (mean + u)). specialize (small cap (Rmax_l _ _)).
    rewrite capped_mean_normals in small. eapply Rle_trans;
      [|apply (lipschitz_deviation n E g law _ _ _ Hs Hu (bounded_under_cap F cap nonneg)),
        capped_slope].
    apply chance_mono. intros w high. pose proof (Rmax_r 0 (mean + u) : _ <= cap).
    apply Rmin_glb; lra.
  Qed.

  (** If the mean is above c + u, then so is that under some cap. Apply the bound to -F. *)
  Lemma tail_below c u : 0 < u -> ~ expects_at_most E (fun w => F (g w)) (c + u) ->
    chance_of E (fun w => F (g w) <= c) <= gaussian_tail sigma u.
  Proof.
    intros Hu [cap [_ large]%imply_to_and]%not_all_ex_not. rewrite capped_mean_normals in large.
    pose proof (bounded_under_cap F cap nonneg) as Bf.
    eapply Rle_trans; [|apply (lipschitz_deviation n E g law _ _ _ Hs Hu (bounded_opp _ Bf))].
    - apply chance_mono. intros w low.
      rewrite (normals_opp n) by exact (lipschitz_smooth n _ sigma Hs Bf (capped_slope cap)).
      pose proof (Rmin_r cap (F (g w))). lra.
    - intros x y. generalize (capped_slope cap x y). rewrite !Rabs_le_iff. lra.
  Qed.
End Capping.

Theorem lemma_22_finite_holds : lemma_22_finite.
Proof.
  intros S E g m forms sigma law Hs short mean u [small least] Hu.
  set (F x := largest_size (fun a => dot m a x) forms).
  assert (nonneg : forall x, 0 <= F x) by (intros; apply largest_nonneg).
  assert (slope : forall x y, F x <= F y + sigma * euclid m x y).
  { apply (largest_form_lipschitz (fun _ => m) (fun a => a)); auto. }
  split; [now apply (tail_above E g m F)|]. apply tail_continuous; trivial. intros u' range.
  apply (tail_below E g m F); try easy. intros lower%least. lra.
Qed.

Theorem lemma_22_holds : lemma_22.
Proof.
  intros S E g m a sigma converges laws Hs short mean u [small least] Hu.
  set (F n x := largest_before (fun k => dot (m k) (a k) x) n).
  assert (nonneg : forall n x, 0 <= F n x) by (intros; apply largest_nonneg).
  (* The first n forms read no more normals than one of them does. *)
  assert (finite : forall n, exists j, forall x y, F n x <= F n y + sigma * euclid (m j) x y).
  { intros n. assert (exists j, forall k, (k < n)%nat -> (m k <= m j)%nat) as [j most].
    { induction n as [|n [j most]]; [exists O; lia|].
      destruct (le_lt_dec (m n) (m j)); [exists j | exists n]; intros k Hk.
      all: specialize (most k); destruct (Nat.eq_dec k n) as [-> |]; lia. }
    exists j. apply (largest_form_lipschitz m a); [easy|]. intros k Hk%in_seq.
    split; [apply most; lia | easy]. }
  pose proof (expects_supremum E converges (fun w k => dot (m k) (a k) (g w))) as limit.
  split; apply tail_continuous; trivial; intros u' range.
  - (* The supremum is above mean + u' only if some finite maximum is. *)
    eapply Rle_trans;
      [|apply (chance_supremum E converges (fun w k => dot (m k) (a k) (g w)) (mean + u'))].
    + apply chance_mono. intros w. apply Rbar_lt_le_trans. simpl. lra.
    + intros n. destruct (finite n) as [j slope]. eapply Rle_trans;
        [|apply (tail_above E g (m j) (F n) sigma) with (mean := mean); try easy; now apply limit].
      apply chance_mono. intros w. apply Rlt_le.
  - (* Some finite maximum has nearly the whole mean, and it is below the supremum. *)
    assert (exists n, ~ expects_at_most E (fun w => F n (g w)) (mean - u + u')) as [n large].
    { apply not_all_ex_not. intros lower%limit%least. lra. }
    destruct (finite n) as [j slope].
    eapply Rle_trans; [|now apply (tail_below E g (m j) (F n) sigma) with (c := mean - u)].
    apply chance_mono. intros w.
    apply (Rbar_le_trans (F n (g w)) _ (mean - u)), largest_below_supremum.
Qed.
