(** The last block of Lemma 7: Lemma 15's broken line through the ids of all tokens. *)

From Coq Require Import Reals List Lra Lia Psatz Classical.
From Lemmaformer Require Import Model Sums RealFacts Blocks Tables Interpolation.
Import ListNotations.
Open Scope R_scope.

(** Of numbers that are equal or 2 apart, one of each value can be picked. *)
Lemma one_of_each M (a : vec) :
  (forall p q, (p < M)%nat -> (q < M)%nat -> Rabs (a p - a q) < 2 -> a p = a q) ->
  exists K pick, (K <= M)%nat /\ (forall k, (k < K)%nat -> (pick k < M)%nat) /\
    apart K (fun k => a (pick k)) 2 /\ forall p, (p < M)%nat -> exists k, (k < K)%nat /\
      a (pick k) = a p.
Proof.
  induction M as [|M IH]; intros H; [exists O, (fun k => k); repeat split; repeat intro; lia|].
  destruct IH as (K & pick & few & range & far & all); [intros p q ? ?; apply H; lia|].
  destruct (classic (exists k, (k < K)%nat /\ a (pick k) = a M)) as [old | new].
  - exists K, pick. repeat split; auto; [intros k ?%range; lia|].
    intros p Hp. destruct (Nat.eq_dec p M) as [->|]; [easy | apply all; lia].
  - assert (off : forall k, (k < K)%nat -> 2 <= Rabs (a (pick k) - a M)).
    { intros k Hk. apply Rnot_lt_le. contradict new. exists k. split; [easy|].
      apply H; [apply range in Hk; lia | lia | easy]. }
    exists (S K), (fun k => if (k =? K)%nat then M else pick k). repeat split; [lia | | |].
    + intros k Hk. index_cases. specialize (range k). lia.
    + intros i j Hi Hj Hij. index_cases; [rewrite Rabs_minus_sym | |]; apply off || apply far; lia.
    + intros p Hp. destruct (Nat.eq_dec p M) as [->|].
      * exists K. now rewrite Nat.eqb_refl; split; [lia|].
      * destruct (all p) as (k & Hk & E); [lia|]. exists k. index_cases. now split; [lia|].
Qed.

(** Subtracting the knots from an affine map without a bias makes no new weight. *)
Lemma merge_knots_le A K knot R_ : outputs A = 1%nat -> bias A O = 0 -> affine_le A R_ ->
  vec_le K knot R_ ->
  affine_le (merge A (Affine 1 K (fun _ _ => 1) (fun i => - knot i))) R_.
Proof.
  intros one zero [HA _] Hknot. split; intros i; cbn; unfold product, run_affine, times; simpl.
  - intros j _ Hj. rewrite Rplus_0_l, Rmult_1_l. apply HA; lia.
  - intros Hi%Hknot. rewrite zero. split_Rabs; lra.
Qed.

Section Lookup.
  (** The affine map A gives an id. [id i k] and [Y i k] belong to token k of sequence i. *)
  Variables (n N : nat) (A : affine) (id Y : nat -> vec) (R_ By : R).
  Hypotheses (Hn : (1 <= n)%nat) (HN : (1 <= N)%nat) (HR : 1 <= R_).
  Hypotheses (one : outputs A = 1%nat) (zero : bias A O = 0) (HA : affine_le A R_).
  Hypotheses (ids_le : mat_le N n id R_) (labels_le : mat_le N n Y By).
  Hypothesis decisive : forall i j k l, (i < N)%nat -> (j < N)%nat -> (k < n)%nat -> (l < n)%nat ->
    Rabs (id i k - id j l) < 2 -> id i k = id j l /\ Y i k = Y j l.

  (** One knot for each different id, with the label of its tokens. *)
  Lemma knots_exist : exists K x y, (1 <= K <= n * N)%nat /\ apart K x 2 /\ vec_le K x R_ /\
    vec_le K y By /\
    forall i k, (i < N)%nat -> (k < n)%nat -> exists q, (q < K)%nat /\ x q = id i k /\ y q = Y i k.
  Proof.
    assert (row : forall p, (p < n * N)%nat -> (p / n < N)%nat)
      by (intros; apply Nat.div_lt_upper_bound; lia).
    assert (place : forall p, (p mod n < n)%nat) by (intros; apply Nat.mod_upper_bound; lia).
    destruct (one_of_each (n * N) (fun p => id (p / n) (p mod n))%nat)
      as (K & pick & few & range & far & all); [intros p q Hp Hq near; apply decisive; auto|].
    exists K, (fun q => id (pick q / n) (pick q mod n))%nat,
      (fun q => Y (pick q / n) (pick q mod n))%nat.
    repeat split; trivial.
    - destruct (all O) as (? & ? & _); nia.
    - intros q Hq. apply ids_le; auto.
    - intros q Hq. apply labels_le; auto.
    - intros i k Hi Hk. destruct (all (n * i + k)%nat) as (q & Hq & E); [nia|].
      rewrite <- (Nat.div_unique (n * i + k) n i k), <- (Nat.mod_unique (n * i + k) n i k) in E
        by easy.
      exists q. split; [easy|]. apply decisive; auto. rewrite E. split_Rabs; lra.
  Qed.

  (** A followed by the broken line returns every label, and has the printed bounds. *)
  Theorem lookup_exists : exists ending,
    maps (inputs A) 1 ending /\ depth ending = 2%nat /\ (width ending <= n * N - 1)%nat /\
    block_le ending (Rmax R_ (2 * By)) /\
    (forall z i k, (i < N)%nat -> (k < n)%nat -> run_affine A z O = id i k ->
      eval ending z O = Y i k) /\
    forall z, Rabs (run_affine A z O) <= R_ ->
      Rabs (eval ending z O) <= (4 * (INR n * INR N - 1) * R_ + 1) * By.
  Proof.
    destruct knots_exist as (K & x & y & [some few] & far & Hx & Hy & all).
    destruct (knots_can_be_sorted K x 2 Rlt_0_2 far) as [p Hp].
    assert (HY : mat_le 1 K (fun _ => y) By) by (intros o q _; apply Hy).
    assert (0 <= By) by (eapply Rle_trans; [apply Rabs_pos | apply (Hy O some)]).
    pose proof (Rmax_l R_ (2 * By)). pose proof (Rmax_r R_ (2 * By)).
    exists (prepend A (interpolation K 1 p x (fun _ => y))). split; [|repeat apply conj].
    - apply prepend_maps. now rewrite one.
    - easy.
    - rewrite width_prepend, width_interpolation. lia.
    - apply prepend_le.
      + apply affine_le_weaken with R_; [|easy].
        apply (merge_knots_le A (K - 1) (fun q => x (p q))); trivial.
        intros q Hq. apply Hx, Hp. lia.
      + apply (interpolation_le K 1 p x _ R_ By 2); trivial; lra.
    - intros z i k Hi Hk E. destruct (all i k Hi Hk) as (q & Hq & knot & <-). rewrite eval_prepend.
      apply (interpolation_at_knot K 1 p x (fun _ => y)); congruence.
    - intros z Hz. rewrite eval_prepend.
      eapply Rle_trans; [apply (interpolation_magnitude K 1 p x _ R_ By 2); auto; lra|].
      apply le_INR in few. rewrite mult_INR in few. assert (0 <= R_ * By) by nra. nra.
  Qed.
End Lookup.
